#pragma once

#include "http/client.hpp"
#include "http/credentials.hpp"
#include "http/url.hpp"

#include <map>
#include <mutex>

namespace cupack::release {

/// Sends requests to an OCI registry, and answers its Basic and Bearer challenges. Thread-safe.
class Registry {
public:
  /// `url` is "https://host[:port]".
  Registry(std::string url, bool pushes);

  const std::string& url() const { return url_; }
  /// A request for another origin, as an upload's location may be, goes without credentials.
  http::Response send(const std::string& repository, http::Request request);
  /// See HttpClient::wait_to_retry.
  bool wait_to_retry(unsigned attempt) { return client_.wait_to_retry(attempt); }

private:
  /// A new value for the Authorization header.
  std::string answer_challenge(const std::string& repository, const http::Response& refusal);

  std::string url_;
  http::Origin origin_;
  bool pushes_;
  http::HttpClient client_;
  std::mutex mutex_;
  std::optional<http::Credentials> credentials_;      ///< Looked up at the first challenge.
  std::map<std::string, std::string> authorizations_; ///< By repository.
};

} // namespace cupack::release
