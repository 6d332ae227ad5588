#include "cli/command.hpp"

namespace cupack::cli {

std::vector<Command> loading_commands() { return {}; }

} // namespace cupack::cli
