#pragma once

#include "prefix/uses.hpp"

namespace cupack::prefix {

/// Verifies every listed variant of every package in [uses], checks the set, and returns its pins.
/// A pin in `old` holds for as long as the version stays, unless `update` names the package.
LockFile lock(const recipe::Recipe& recipe, const LockFile& old, const base::Strings& update,
              const SetOptions& options, base::Reporter& reporter);

} // namespace cupack::prefix
