#pragma once

#include "release/source.hpp"
#include "release/transfers.hpp"

namespace cupack::release {

struct FetchOptions {
  std::optional<base::Path> cache{}; ///< The user's cache folder.
  bool offline = false;
};

/// A release, and the store that it is published in.
struct PublishedRelease {
  std::shared_ptr<Store> store{};
  ReleaseId release{};
  Index index{};
};

/// Parts that are wanted of a release.
struct PartsRequest {
  const PublishedRelease* published = nullptr;
  package::Parts parts{};
};

/// Gets releases' files onto this machine. Downloads are kept in <cache>/downloads under their
/// digests, and checked whenever they are used.
class Fetcher {
public:
  Fetcher(FetchOptions options, base::Reporter& reporter)
      : options_(std::move(options)), reporter_(reporter) {}

  /// `pinned` is the manifest digest that an earlier run saw, by which the cache finds the index.
  PublishedRelease find(std::shared_ptr<Store> store, const ReleaseId& release,
                        const std::optional<base::Sha256>& pinned);
  /// Fetches, in parallel, the archives that hold those parts.
  void fetch(const std::vector<PartsRequest>& requests);
  /// Opens what fetch() got for that request, which must name a part. If it names common, the
  /// others may be fetched later.
  Source open(const PartsRequest& request, const package::Trust& trust);

private:
  const base::Path& downloads();
  base::Path path_of(const PublishedRelease& published, const Asset& asset);
  bool fetch_one(const PublishedRelease& published, const Asset& asset, const base::Path& path,
                 const Progress& progress);

  FetchOptions options_;
  base::Reporter& reporter_;
  base::Path downloads_;
  std::optional<base::TempFolder>
      temporary_downloads_; ///< For a cache that is missing or read-only.
  std::set<base::Path> checked_;
};

} // namespace cupack::release
