#include "cli/command.hpp"

namespace cupack::cli {

std::vector<Command> examining_commands() { return {}; }

} // namespace cupack::cli
