#pragma once

#include "compile/config/project.hpp"

namespace cupack::compile {

/// Those of the modules that will be compiled.
std::set<std::string> externals_needed(const Project& project, const ConfigOptions& options);

/// Works out each module's flags and targets, and which modules are left out.
std::vector<ConfiguredModule> configure_modules(const Project& project, const Options& options,
                                                base::Reporter& reporter);

} // namespace cupack::compile
