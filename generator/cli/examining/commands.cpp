#include "cli/examining/commands.hpp"

namespace cupack::cli {

std::vector<Command> examining_commands() { return {inspect_command(), diff_command()}; }

} // namespace cupack::cli
