#pragma once

#include "cli/command.hpp"

namespace cupack::cli {

Command check_command();
Command embed_command();

} // namespace cupack::cli
