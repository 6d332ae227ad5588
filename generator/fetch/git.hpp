#pragma once

#include "base/files.hpp"
#include "fetch/downloader.hpp"
#include "recipe/outside.hpp"

namespace cupack::fetch {

/// Fetches a commit into `scratch`, and returns a tar file of its files, byte for byte as they were
/// committed. No hook, filter or transport helper runs, and submodules stay empty. A relative path
/// starts at `root`.
base::Path export_commit(const recipe::GitOrigin& origin, const base::Path& root,
                         const base::Path& scratch, const Downloader& downloader);

} // namespace cupack::fetch
