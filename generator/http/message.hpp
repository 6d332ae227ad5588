#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace cupack::http {

enum class Method { get, head, put, post, mkcol, move, remove };

struct Request {
  Method method = Method::get;
  std::string url{};
  /// The Authorization header's value; see credentials.hpp. It goes to the URL's origin alone.
  std::string authorization{};
  base::Strings headers{}; ///< Each as "Name: value".

  std::string_view body{};               ///< To send; it must outlive the call.
  std::optional<base::Path> body_file{}; ///< To send in place of `body`.

  bool follow_redirects = true; ///< Not for a body that holds a secret.
  bool resend_if_cut = true;    ///< Not to an address that takes only one attempt.
  bool decode = true;           ///< Not for a .gz file, which some servers call gzip-encoded.

  /// Where a successful answer's body goes, instead of into memory. After an Error, the file may
  /// hold a part of it.
  std::optional<base::Path> save_to{};
  /// A longer answer is an Error of kind `untrusted`.
  std::uint64_t limit = base::no_limit;
  /// The same for an answer that does not say its length first, and so may never end.
  std::uint64_t unannounced_limit = base::no_limit;
  /// Called with the bytes moved so far in this attempt.
  std::function<void(std::uint64_t)> progress{};
};

struct Response {
  int status = 0;
  std::string body{};                           ///< Unless ok(), only the beginning.
  std::map<std::string, std::string> headers{}; ///< By name in lower case.
  std::string url{};                            ///< After redirects.
  bool authorized = false;                      ///< Whether credentials went to that URL.
  std::string credentials_trouble{};            ///< See Credentials::trouble.

  bool ok() const { return status >= 200 && status < 300; }
  /// Empty if there is no such header.
  std::string header(const std::string& name) const;
  /// For an answer that is not ok(): "cannot <action> '<url>': ...", with the remedy for its
  /// status.
  base::Error error(std::string_view action) const;
};

} // namespace cupack::http
