#pragma once

#include "base/reporter.hpp"
#include "compile/config/options.hpp"
#include "compile/output/receipt.hpp"

namespace cupack::compile {

/// From a recipe to a package tree. A failure is in the receipt, and leaves the tree as it was.
Receipt build(const Options& options, const PinnedFolders& pinned, base::Reporter& reporter);

/// For a build whose options were refused.
Receipt never_started(const base::Error& error);

} // namespace cupack::compile
