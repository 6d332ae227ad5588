#pragma once

#include "base/hash.hpp"
#include "base/reporter.hpp"
#include "http/client.hpp"

namespace cupack::fetch {

struct Download {
  std::string name{}; ///< For messages.
  std::string url{};  ///< Or a path.
  std::optional<base::Sha256> sha256{};
  std::uint64_t size = 0; ///< Only for showing progress; 0 if it is not known.
  std::string remedy_for_mismatch{};
};

struct Page {
  std::string text{};
  std::string url{}; ///< After redirects.
};

/// Gets files from servers and folders. Threads may share one.
class Downloader {
public:
  Downloader(bool offline, base::Reporter& reporter);

  /// Downloads them side by side into `folder`, and returns their paths. Another digest than the
  /// one asked for is an Error of kind `untrusted`.
  std::vector<base::Path> download(const std::vector<Download>& downloads,
                                   const base::Path& folder);
  /// Nothing if there is no such page. That of a folder is its index.html.
  std::optional<Page> read_page(const std::string& url, const std::string& accept);
  /// An Error if this is offline.
  void require_network(std::string_view url) const;

  base::Reporter& reporter() const { return reporter_; }

private:
  void save(const Download& download, const base::Path& path,
            const std::function<void(std::uint64_t)>& progress);
  http::Response send(http::Request request);

  bool offline_;
  base::Reporter& reporter_;
  http::HttpClient client_;
};

} // namespace cupack::fetch
