#pragma once

#include "package/tree.hpp"

// Which files of a tree or prefix are a package's. Its own folder is its alone. Elsewhere, a part
// that was never installed owns nothing, although someone else's file may have one of its paths.
namespace cupack::tree {

/// Where the file at `path` really is, so that lib/x and lib64/x are one if lib64 leads to lib.
base::Path place_of(const base::Path& root, const std::string& path);

/// The parts that a record tells of.
package::Parts parts_with_libraries(const package::Manifest& manifest);

struct OwnedFiles {
  /// With the manifest, its signature and its record.
  std::set<std::string> own{};
  /// Libraries that may be this package's or someone else's. Their bytes must not be lost.
  std::set<std::string> doubtful{};
  /// The parts of those, unless the record says that they were installed.
  package::Parts unproven{};
};

/// `manifest_text` is what `manifest` was read from.
OwnedFiles owned_files(const base::Path& root, const package::Manifest& manifest,
                       const std::string& manifest_text);

/// The packages other than `except` with the best claim to the file at `path`.
base::Strings owners_of(const base::Path& root, const std::string& path, const std::string& except);

/// The libraries that a manifest lists, but that the record or another package's claim shows may be
/// someone else's. Unlike owned_files(), this takes a changed library for the package's own unless
/// something speaks against that, as suits a build's tree.
std::set<std::string> libraries_of_others(const base::Path& root, const package::Manifest& manifest,
                                          const std::string& manifest_text);

/// package::present_parts(), for which someone else's library does not count as a damaged one.
package::Parts present_parts(const base::Path& root, const package::SignedManifest& head);

} // namespace cupack::tree
