#include "http/message.hpp"

#include "base/format.hpp"
#include "http/url.hpp"

namespace cupack::http {
namespace {

struct Explanation {
  std::string reason;
  std::string remedy;
};

Explanation explain_status(const Response& response) {
  const Origin origin = Origin::of(response.url);
  const std::string give_credentials = fmt::format(
      "set CUPACK_CREDENTIALS to '{0}{1}=USER:PASSWORD' or '{0}{1}=TOKEN', or use 'docker login'",
      origin.secure || origin.is_loopback() ? "" : "http://", origin.host);
  switch (response.status) {
  case 401:
    return {response.authorized ? "the server refused the credentials"
                                : "the server asks for credentials",
            give_credentials};
  case 403:
    return {"the server forbids it",
            response.authorized ? "check what this account may do there" : give_credentials};
  case 404:
  case 410:
    return {"the server has no such file", "check the URL"};
  case 405:
  case 501:
    return {"the server does not allow this method", "to upload, it must accept HTTP PUT"};
  case 407:
    return {"the proxy asks for credentials", "put them in the URL in https_proxy or http_proxy"};
  case 409:
    return {"the server reports a conflict", "make the folder there first, or try again"};
  case 413:
    return {"the file is too large for the server", "raise the server's limit on a request's size"};
  case 429:
    return {"the server says there are too many requests", "wait, and try again"};
  default:
    return response.status >= 500 ? Explanation{"the server failed", "try again later"}
                                  : Explanation{"the server refused", ""};
  }
}

} // namespace

std::string Response::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found != headers.end() ? found->second : "";
}

base::Error Response::error(std::string_view action) const {
  const auto [reason, remedy] = explain_status(*this);
  const bool explains = (status == 401 || status == 403) && !credentials_trouble.empty();
  return base::failure(fmt::format("cannot {} {}: {} (HTTP {}){}", action,
                                   base::quote(without_secrets(url)), reason, status,
                                   explains ? ", and " + credentials_trouble : ""),
                       remedy);
}

} // namespace cupack::http
