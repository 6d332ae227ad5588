#pragma once

#include "cli/command.hpp"
#include "release/secret_key.hpp"

namespace cupack::cli {

Option signing_key_option();

/// Reads --key. A password comes from CUPACK_KEY_PASSWORD, or else from the terminal.
std::optional<release::SecretKey> signing_key(const Arguments& arguments);

} // namespace cupack::cli
