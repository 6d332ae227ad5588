#pragma once

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/reporter.hpp"
#include "http/transfers.hpp"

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

using http::Progress;

/// A release on its way to a store.
struct Upload {
  ReleaseId release{};
  base::Path folder{};       ///< Where its files are.
  std::vector<Blob> blobs{}; ///< Every file but the index.
  /// The places in `blobs` of the files that another build of this version would have too, and so
  /// that decide between two publishers.
  std::vector<std::size_t> contested{};
  std::string index_text{};
  bool published = false; ///< The store has this very index, so only missing files are sent.

  Blob index() const {
    return {release.index_name, index_text.size(), base::Sha256::of(index_text)};
  }
};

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

  /// Sends what the store lacks, the index last, and returns whether that was anything. Of two
  /// publishers with different bytes, one succeeds and the other gets an Error.
  virtual bool publish(const Upload& upload, base::Reporter& reporter) = 0;
};

/// The refusal to replace the release at `where`.
base::Error already_published(std::string_view where);
/// The refusal to replace a file that is there without the release's index.
base::Error name_taken(std::string_view where);

/// For a server that may let a second write replace the first: waits, after a write that took
/// `write_ms`, until a rival who also found the name free has written. Reading the name back then
/// shows both publishers the same winner.
void wait_for_rivals(double write_ms);

} // namespace cupack::release
