#pragma once

#include "compile/config/project.hpp"
#include "compile/inputs/build_inputs.hpp"

namespace cupack::compile {

/// The one list of what can change a build's result.
BuildInputs collect_inputs(const Project& project, const Options& options);

/// The environment variables that this build depends on, whether they are set or not.
base::Strings variables_read(const Project& project, const ConfigOptions& options);

} // namespace cupack::compile
