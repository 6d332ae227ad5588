#pragma once

#include "http/url.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace cupack::http {

/// The Authorization header's value for a server, or empty: from CUPACK_CREDENTIALS, else from
/// Docker's config file. Both name the host, since a recipe may name any. Plain HTTP gets them only
/// on loopback, or where the entry itself says "http://".
std::string authorization_for(const std::string& url);

struct Credentials {
  std::string authorization{};
  /// Why a helper gave none. It matters only if the server then refuses.
  std::string trouble{};
};

/// The same, but it also asks the credential helper that Docker's config file names, which may open
/// a dialog.
Credentials registry_credentials(const std::string& url);

/// The OAuth refresh token in such a value, if it stands for one of Docker's identity tokens.
std::optional<std::string> identity_token_in(std::string_view authorization);

} // namespace cupack::http
