#include "cli/loading/commands.hpp"

namespace cupack::cli {

std::vector<Command> loading_commands() { return {embed_command(), check_command()}; }

} // namespace cupack::cli
