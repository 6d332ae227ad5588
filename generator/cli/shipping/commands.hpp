#pragma once

#include "cli/command.hpp"

namespace cupack::cli {

Command keygen_command();
Command pack_command();
Command verify_command();
Command install_command();
Command uninstall_command();
Command lock_command();
Command sync_command();
Command publish_command();
Command merge_command();

} // namespace cupack::cli
