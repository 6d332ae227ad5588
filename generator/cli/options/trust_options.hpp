#pragma once

#include "cli/command.hpp"
#include "package/trust.hpp"

// For every command that trusts a package.
namespace cupack::cli {

Option pubkey_option();
Option allow_unsigned_option();

/// A usage Error if neither option was given.
package::Trust required_trust(const Arguments& arguments);
/// For a command that only looks: with neither option, any undamaged package will do.
package::Trust optional_trust(const Arguments& arguments);

} // namespace cupack::cli
