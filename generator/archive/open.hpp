#pragma once

#include "archive/source.hpp"

namespace cupack::archive {

/// A package as a tree that has been checked. An unpacked archive lasts as long as this does.
struct OpenPackage {
  base::Path root{}; ///< The manifest's paths are relative to it.
  package::SignedManifest head{};
  package::Parts parts{}; ///< Those that are there; the manifest may list more.
  std::optional<base::TempFolder> unpacked{};

  const package::Manifest& manifest() const { return head.manifest; }
  /// Whether a listed file's part is there.
  bool has(const std::string& path) const { return parts.contains(manifest().files.at(path).part); }
  /// A listed file's bytes, checked again as they are read.
  std::string read(const std::string& path) const {
    return package::read_checked(root, manifest(), path);
  }
};

/// Opens a PACKAGE (a tree, an archive or an index) and checks every file that is there. The
/// manifest has its kernels. A command that only looks at a package leaves `trust` out.
OpenPackage open_package(const base::Path& path,
                         const package::Trust& trust = package::Trust::anyone());
OpenPackage open_package(const Source& source);

} // namespace cupack::archive
