#pragma once

#include "cli/command.hpp"

namespace cupack::cli {

Command inspect_command();
Command diff_command();

} // namespace cupack::cli
