#pragma once

#include "base/files.hpp"
#include "package/tree.hpp"

#include <optional>
#include <string>

namespace cupack::package {

/// A package as a tree that has been checked. An unpacked archive lasts as long as this does.
struct OpenPackage {
  base::Path root{}; ///< The manifest's paths are relative to it.
  SignedManifest head{};
  Parts parts{}; ///< Those that are there; the manifest may list more.
  std::optional<base::TempFolder> unpacked{};

  const Manifest& manifest() const { return head.manifest; }
  /// Whether a listed file's part is there.
  bool has(const std::string& path) const { return parts.contains(manifest().files.at(path).part); }
  /// A listed file's bytes, checked again as they are read.
  std::string read(const std::string& path) const {
    return unless_replaced(root, manifest(), [&] { return read_checked(root, manifest(), path); });
  }
};

} // namespace cupack::package
