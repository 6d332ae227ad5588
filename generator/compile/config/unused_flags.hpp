#pragma once

#include "compile/config/project.hpp"

namespace cupack::compile {

/// Warns once of each flag or setting that will reach no tool, and gives the remedy.
void warn_of_unused_flags(const std::vector<ConfiguredModule>& modules,
                          const toolchain::Toolchain& toolchain, base::Reporter& reporter);

/// Tools run in the recipe's folder. Warns of each path in --flag and --host-flag that leads
/// nowhere from there, but does from the working folder.
void warn_of_misplaced_paths(const ConfigOptions& options, const base::Path& root,
                             base::Reporter& reporter);

} // namespace cupack::compile
