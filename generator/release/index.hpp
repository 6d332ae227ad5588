#pragma once

#include "package/tree.hpp"

namespace cupack::release {

constexpr std::string_view index_suffix = ".index.json";
constexpr std::string_view archive_suffix = ".tar.zst";
constexpr std::string_view sbom_suffix = ".cdx.json";

/// One file of a release.
struct Asset {
  std::string name{};
  std::uint64_t size = 0;
  base::Sha256 sha256{};
  package::Parts parts{}; ///< For an archive.

  /// Whether the file at `path` is this one.
  bool matches(const base::Path& path) const;
  bool operator==(const Asset&) const = default;
};

/// <stem>.index.json: what one run of `pack` wrote. It is not signed, and says only where to look.
struct Index {
  std::string name{};
  std::string version{};
  std::optional<std::string> variant{};
  base::Sha256 manifest{};
  std::vector<Asset> archives{};
  std::vector<Asset> attachments{}; ///< Detached signatures and the SBOM.

  std::string stem() const;
  std::string file_name() const { return stem() + std::string(index_suffix); }
  std::vector<Asset> assets() const;
  /// Throws unless this index names exactly that manifest.
  void check_describes(const package::SignedManifest& head) const;
};

std::string write_index(const Index& index);
/// Whatever is wrong is an Error of kind `untrusted`.
Index read_index(std::string_view text);
Index read_index_file(const base::Path& file);

} // namespace cupack::release
