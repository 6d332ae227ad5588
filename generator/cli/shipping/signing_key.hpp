#pragma once

#include "archive/secret_key.hpp"
#include "cli/command.hpp"

namespace cupack::cli {

Option signing_key_option();

/// Reads --key. A password comes from CUPACK_KEY_PASSWORD, or else from the terminal.
std::optional<archive::SecretKey> signing_key(const Arguments& arguments);

} // namespace cupack::cli
