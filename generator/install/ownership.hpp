#pragma once

#include "package/tree.hpp"

// Which files of a prefix are a package's. Its own folder is its alone. Elsewhere, a part that was
// never installed owns nothing, although someone else's file may have one of its paths.
namespace cupack::install {

/// Where the file at `path` really is, so that lib/x and lib64/x are one if lib64 leads to lib.
base::Path place_of(const base::Path& prefix, const std::string& path);

/// A package with libraries has a record in its own folder of which were installed, since
/// their names are not its alone. cupack 1.0 wrote none, and ignores it.
std::string record_path(std::string_view name);
/// Nothing for a package without libraries.
std::optional<std::string> record_for(const package::SignedManifest& head,
                                      const package::Parts& parts);

struct OwnedFiles {
  /// With the manifest, its signature, and what install wrote beside them.
  std::set<std::string> own{};
  /// Another package has as good a claim to these, so neither may change or remove them.
  std::set<std::string> shared{};
};

/// `manifest_text` is what `manifest` was read from.
OwnedFiles owned_files(const base::Path& prefix, const package::Manifest& manifest,
                       const std::string& manifest_text);

/// The packages that own or share the file at `path`.
base::Strings owners_of(const base::Path& prefix, const std::string& path);

} // namespace cupack::install
