#include "cli/command.hpp"

namespace cupack::cli {

std::vector<Command> shipping_commands() { return {}; }

} // namespace cupack::cli
