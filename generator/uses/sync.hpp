#pragma once

#include "install/update.hpp"
#include "uses/uses.hpp"

namespace cupack::uses {

struct SyncOptions {
  UsesOptions shared{};     ///< The options that `lock` takes too.
  base::Strings variants{}; ///< For a package with several: the first of these that it lists.
  bool prune = false;       ///< Remove the prefix's other packages.
  bool allow_foreign_host = false;
  install::Records records = install::Records::keep;
};

struct SyncResult {
  std::vector<install::Outcome> packages{};
  base::Strings removed{};
};

/// Makes the prefix hold exactly the pinned builds, with just the parts needed, or changes nothing.
/// What is already in place and intact is not fetched.
SyncResult sync(const recipe::Recipe& recipe, const base::Path& prefix, const SyncOptions& options,
                base::Reporter& reporter);

} // namespace cupack::uses
