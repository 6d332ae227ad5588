#include "cli/shipping/commands.hpp"

namespace cupack::cli {

std::vector<Command> shipping_commands() {
  return {keygen_command(),  pack_command(),      verify_command(),
          install_command(), uninstall_command(), lock_command(),
          sync_command(),    publish_command(),   merge_command()};
}

} // namespace cupack::cli
