#include "cli/command.hpp"

namespace cupack::cli {

std::vector<Command> manual_commands() { return {}; }

} // namespace cupack::cli
