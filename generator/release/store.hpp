#pragma once

#include "base/error.hpp"
#include "base/hash.hpp"

namespace cupack::release {

/// Names one variant of one version of a package.
struct ReleaseId {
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

  /// The location of the release's index, without credentials, for messages.
  virtual std::string describe(const ReleaseId& release) const = 0;
  /// The folder, if the files are on this machine.
  virtual std::optional<base::Path> folder() const { return std::nullopt; }

  /// Nothing if the release is not published.
  virtual std::optional<std::string> read_index(const ReleaseId& release) = 0;
  virtual void download(const ReleaseId& release, const Blob& blob, const base::Path& to,
                        const Progress& progress) = 0;

  /// Returns false if the store already has the file. Different bytes under its name are an Error.
  /// If `published`, the store has this release's index, so a file of the right size need not be
  /// compared.
  virtual bool upload(const ReleaseId& release, const Blob& blob, const base::Path& from,
                      bool published, const Progress& progress) = 0;
  /// Makes the release visible, once all its files, the index last, have been uploaded.
  virtual void commit(const ReleaseId& /*release*/, const std::vector<Blob>& /*blobs*/) {}
};

/// The refusal to replace what is at `where`.
base::Error already_published(std::string_view where);

} // namespace cupack::release
