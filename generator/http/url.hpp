#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cupack::http {

/// "https" for "HTTPS://host/path"; nothing for a plain path.
std::optional<std::string> scheme_of(std::string_view location);
/// The URL without user, password and query: the only form that is shown or stored.
std::string without_secrets(std::string_view url);
/// Percent-encodes all but letters, digits and "-._~". Loads libcurl.
std::string escape(std::string_view text);
/// The URL of `path` in a folder's. A query, such as a shared access signature, stays at the end.
std::string below(std::string_view folder_url, std::string_view path);

struct SplitUrl {
  std::string folder{}; ///< With any query.
  std::string name{};   ///< Percent-decoded; empty if the URL has no path.
};

/// The reverse of below(), for the last name in the path.
SplitUrl split_url(std::string_view url);

/// The folder that a plain path or a file:/// URL names; nothing for any other URL. It does not
/// load libcurl.
std::optional<std::string> folder_named_by(std::string_view location);

/// Whom a request goes to. Credentials never pass from one origin to another.
struct Origin {
  bool secure = false;
  std::string host{}; ///< In lower case, with ":port" unless that is the scheme's own.

  /// A usage Error unless it is an HTTP or HTTPS URL. libcurl parses it, so that this is the
  /// host that libcurl will connect to.
  static Origin of(const std::string& url);

  bool is_loopback() const;
  bool operator==(const Origin&) const = default;
};

/// Where a Location header leads from `url`.
std::string resolve(const std::string& url, const std::string& location);

} // namespace cupack::http
