#pragma once

#include "http/url.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace cupack::http {

/// Whether to ask the credential helpers that Docker's config file names. One may open a dialog.
enum class Helpers { skip, ask };

/// The Authorization header's value for a server, or empty: from CUPACK_CREDENTIALS, else from
/// Docker's config file. Both name the host, since a recipe may name any. Plain HTTP gets them only
/// on loopback, or where the entry itself says "http://".
std::string authorization_for(const std::string& url, Helpers helpers = Helpers::skip);

/// The OAuth refresh token in such a value, if it stands for one of Docker's identity tokens.
std::optional<std::string> identity_token_in(std::string_view authorization);

} // namespace cupack::http
