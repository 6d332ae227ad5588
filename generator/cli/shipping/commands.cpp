#include "cli/shipping/commands.hpp"

namespace cupack::cli {

std::vector<Command> shipping_commands() {
  return {keygen_command(), pack_command(), verify_command(), install_command(),
          uninstall_command()};
}

} // namespace cupack::cli
