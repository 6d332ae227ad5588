#pragma once

#include "base/reporter.hpp"
#include "compile/config/options.hpp"
#include "compile/config/pinned_folders.hpp"
#include "package/open_package.hpp"
#include "report/reproduction.hpp"

namespace cupack::compile {

/// Builds `original` again with an empty cache, and compares the two. `options` says where the
/// recipe, the tools and the externals are; the package gives the rest. The rebuilt tree is kept
/// only if `options` names one.
report::Reproduction reproduce(const package::OpenPackage& original, Options options,
                               const PinnedFolders& pinned, base::Reporter& reporter);

} // namespace cupack::compile
