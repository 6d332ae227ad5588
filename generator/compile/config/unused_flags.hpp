#pragma once

#include "compile/config/project.hpp"

namespace cupack::compile {

/// Warns once of each flag or setting that will reach no tool, and gives the remedy.
void warn_of_unused_flags(const std::vector<ConfiguredModule>& modules,
                          const toolchain::Toolchain& toolchain, base::Reporter& reporter);

} // namespace cupack::compile
