#pragma once

#include "archive/tar.hpp"
#include "package/tree.hpp"

namespace cupack::release {

/// Given a listed file's path, returns where its bytes go; null to check them only.
using Destination = std::function<archive::Consumer(const std::string&)>;

/// Reads a package's archive front to back. An entry is trusted only once it matches the manifest.
class ArchiveReader {
public:
  /// Reads the manifest and its signature, and no further.
  explicit ArchiveReader(const base::Path& file);

  package::SignedManifest authenticate(const package::Trust& trust) const;
  /// Checks every other entry against `head`, which must be this archive's own manifest. Returns
  /// the parts that the archive holds; what was passed on can be trusted only then.
  package::Parts read_files(const package::SignedManifest& head, const Destination& destination);

private:
  void advance();
  std::string read_small(std::uint64_t limit);

  archive::TarReader tar_;
  std::optional<archive::Entry> entry_; ///< The next file, not yet read.
  std::set<std::string> folders_;
  std::string manifest_name_;
  std::string manifest_;
  std::optional<std::string> signature_;
};

} // namespace cupack::release
