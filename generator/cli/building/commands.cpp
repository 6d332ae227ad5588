#include "cli/command.hpp"

namespace cupack::cli {

std::vector<Command> building_commands() { return {}; }

} // namespace cupack::cli
