#pragma once

#include "uses/lock_file.hpp"
#include "uses/uses.hpp"

namespace cupack::uses {

/// Verifies every listed variant of every package in [uses], checks the requirements, and returns
/// pins for them, the toolkit and the externals. A pin in `old` holds for as long as the version
/// stays, unless `update` names it.
LockFile lock(const recipe::Recipe& recipe, const LockFile& old, const base::Strings& update,
              const UsesOptions& options, base::Reporter& reporter);

} // namespace cupack::uses
