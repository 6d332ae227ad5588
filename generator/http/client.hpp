#pragma once

#include "base/files.hpp"
#include "http/message.hpp"

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

namespace cupack::http {

class Connection;

struct HttpOptions {
  /// For connecting, and for any stretch under 1 kB/s. A transfer as a whole has no deadline.
  std::chrono::seconds timeout{30};
  /// After a broken connection, a time-out, 408, 429, 500 or 502 to 504. Honours Retry-After.
  unsigned retries = 3;

  /// A copy with CUPACK_HTTP_TIMEOUT and CUPACK_HTTP_RETRIES applied.
  HttpOptions overridden_by_environment() const;
};

/// HTTP and HTTPS, through the proxies that the usual variables name. Any number of threads may
/// share one; it keeps connections open between requests. Making one does not load libcurl.
class HttpClient {
public:
  explicit HttpClient(HttpOptions options = {});
  ~HttpClient();

  /// Follows redirects. Returns the response whatever its status, and throws only if no complete
  /// response came. An interruption ends it at once.
  Response send(const Request& request);
  /// A PUT of a file. It makes the folders that a WebDAV server lacks, and tries again if an object
  /// store says that it raced with another.
  Response put(Request request);
  /// Waits as send() does after that attempt, counted from 0. False if it was the last one allowed.
  bool wait_to_retry(unsigned attempt);
  /// Makes every request, running or to come, fail at once.
  void cancel();

private:
  struct Retries {
    unsigned used = 0;
    bool after_500 = true;
  };

  Response send(const Request& request, Retries retries);
  Response send_with_retries(const Request& request, Retries retries);
  bool make_folders_for(const std::string& url, const std::string& authorization);
  void pause(unsigned attempt, std::chrono::seconds at_least);

  HttpOptions options_;
  base::Fd cancelled_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

} // namespace cupack::http
