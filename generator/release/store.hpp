#pragma once

#include "base/error.hpp"
#include "base/hash.hpp"

namespace cupack::release {

/// One variant of one version of a package.
struct Release {
  std::string name{};
  std::string version{};
  std::optional<std::string> variant{};
  std::string index_name{};
};

/// A file of a release.
struct Blob {
  std::string name{};
  std::uint64_t size = 0;
  base::Sha256 sha256{};
};

using Progress = std::function<void(std::uint64_t)>;

enum class Access { read, write };

/// Where releases are published: a folder, a web server or an OCI registry. Thread-safe. Nothing
/// that it returns has been checked.
class Store {
public:
  /// `location` is a URL, or a folder relative to `base_folder`. Contacts nobody.
  static std::unique_ptr<Store> open(const std::string& location, const base::Path& base_folder,
                                     Access access = Access::read);
  virtual ~Store() = default;

  /// Where the release's index is, fit to show.
  virtual std::string describe(const Release& release) const = 0;
  /// The folder, if the files are on this machine.
  virtual std::optional<base::Path> folder() const { return std::nullopt; }

  /// Nothing if the release is not published.
  virtual std::optional<std::string> read_index(const Release& release) = 0;
  virtual void download(const Release& release, const Blob& blob, const base::Path& to,
                        const Progress& progress) = 0;

  /// Returns whether it had to be sent. Other bytes under its name are an Error. `published` says
  /// that the store's index already vouches for a file of that name and size.
  virtual bool upload(const Release& release, const Blob& blob, const base::Path& from,
                      bool published, const Progress& progress) = 0;
  /// Makes the release visible, once all its files, the index last, have been uploaded.
  virtual void commit(const Release& /*release*/, const std::vector<Blob>& /*blobs*/) {}
};

/// The refusal to replace what is at `where`.
base::Error already_published(std::string_view where);

} // namespace cupack::release
