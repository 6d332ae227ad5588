#pragma once

#include "cli/command.hpp"

namespace cupack::cli {

/// Parses the command line and runs the command that it names, or prints help. Returns the exit
/// code.
int dispatch(const Command& root, int argc, char** argv, Console& console);

} // namespace cupack::cli
