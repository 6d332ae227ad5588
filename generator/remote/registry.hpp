#pragma once

#include "remote/http.hpp"
#include "remote/url.hpp"

namespace cupack::remote {

/// Sends requests to an OCI registry, and answers its Basic and Bearer challenges. Thread-safe.
class Registry {
public:
  /// `url` is "https://host[:port]".
  Registry(std::string url, bool pushes);

  const std::string& url() const { return url_; }
  /// A request for another origin, as an upload's location may be, goes without credentials.
  Response send(const std::string& repository, Request request);

private:
  /// A new value for the Authorization header.
  std::string answer(const std::string& repository, const Response& refusal);

  std::string url_;
  Origin origin_;
  bool pushes_;
  HttpClient client_;
  std::mutex mutex_;
  std::optional<std::string> credentials_;            ///< Looked up at the first challenge.
  std::map<std::string, std::string> authorizations_; ///< By repository.
};

} // namespace cupack::remote
