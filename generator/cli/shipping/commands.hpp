#pragma once

#include "cli/command.hpp"

namespace cupack::cli {

Command keygen_command();
Command pack_command();
Command verify_command();
Command install_command();
Command uninstall_command();

} // namespace cupack::cli
