#include "http/url.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "http/libcurl.hpp"

#include <algorithm>
#include <arpa/inet.h>
#include <memory>

namespace cupack::http {
namespace {

class ParsedUrl {
public:
  explicit ParsedUrl(const std::string& url) : handle_(libcurl().url(), libcurl().url_cleanup) {
    set(url);
  }

  /// A relative one starts from the last.
  void set(const std::string& url) {
    const bool parsed =
        libcurl().url_set(handle_.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
    if (!parsed || (get(CURLUPART_SCHEME) != "http" && get(CURLUPART_SCHEME) != "https")) {
      throw base::usage_error(
          fmt::format("{} is not an HTTP or HTTPS URL", base::quote(without_secrets(url))),
          "write it as https://host/path, with spaces and the like percent-encoded");
    }
  }

  std::string get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    libcurl().url_get(handle_.get(), part, &text, flags);
    const std::unique_ptr<char, void (*)(void*)> owned(text, libcurl().free);
    return text != nullptr ? text : "";
  }

private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> handle_;
};

/// file:// URLs must work where libcurl is not installed.
std::string unescape(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = text[i] == '%' ? base::from_hex(text.substr(i + 1, 2)) : std::nullopt;
    out += byte.value_or(std::string(1, text[i]));
    i += byte ? 2 : 0;
  }
  return out;
}

} // namespace

std::optional<std::string> scheme_of(std::string_view location) {
  const auto scheme = location.substr(0, location.find("://"));
  const auto allowed = [](char c) { return base::is_alnum(c) || c == '+'; };
  if (scheme.empty() || scheme == location || !std::all_of(scheme.begin(), scheme.end(), allowed)) {
    return std::nullopt;
  }
  return base::lower(scheme);
}

std::string without_secrets(std::string_view url) {
  const auto scheme = scheme_of(url);
  if (!scheme || scheme == "file") {
    return std::string(url);
  }
  auto rest = url.substr(scheme->size() + 3);
  // A password may hold an unescaped '/', so after a ':' any '@' is taken to end one.
  const auto authority = rest.substr(0, rest.find('/'));
  const auto at = (base::contains(authority, ":") ? rest : authority).rfind('@');
  rest.remove_prefix(at == std::string_view::npos ? 0 : at + 1);
  return fmt::format("{}://{}", *scheme, rest.substr(0, rest.find('?')));
}

std::string escape(std::string_view text) {
  // A length of 0 makes libcurl look for a NUL, so it is given a string that has one.
  const std::unique_ptr<char, void (*)(void*)> escaped(
      libcurl().easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())),
      libcurl().free);
  if (!escaped) {
    throw std::bad_alloc();
  }
  return escaped.get();
}

std::string below(std::string_view folder_url, std::string_view path) {
  const auto folder = folder_url.substr(0, folder_url.find('?'));
  return fmt::format("{}/{}{}", folder.substr(0, folder.find_last_not_of('/') + 1), path,
                     folder_url.substr(folder.size()));
}

SplitUrl split_url(std::string_view url) {
  const auto query = url.substr(std::min(url.find('?'), url.size()));
  auto place = url.substr(0, url.size() - query.size());
  place = place.substr(0, place.find_last_not_of('/') + 1);
  const auto slash = place.rfind('/');
  const auto scheme = scheme_of(place);
  if (!scheme || slash < scheme->size() + 3) {
    return {std::string(url), ""};
  }
  return {fmt::format("{}{}", place.substr(0, slash), query), unescape(place.substr(slash + 1))};
}

std::optional<std::string> folder_named_by(std::string_view location) {
  const auto scheme = scheme_of(location);
  if (!scheme) {
    return std::string(location);
  }
  const auto rest = location.substr(scheme->size() + 3);
  return scheme == "file" && rest.starts_with('/') ? std::optional(unescape(rest)) : std::nullopt;
}

Origin Origin::of(const std::string& url) {
  const ParsedUrl parsed(url);
  const std::string port = parsed.get(CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  return {parsed.get(CURLUPART_SCHEME) == "https",
          base::lower(parsed.get(CURLUPART_HOST)) + (port.empty() ? "" : ':' + port)};
}

bool Origin::is_loopback() const {
  const std::string name = host.substr(0, host.find(':'));
  in_addr address{};
  return name == "localhost" || host.starts_with("[::1]") ||
         (name.starts_with("127.") && ::inet_pton(AF_INET, name.c_str(), &address) == 1);
}

std::string resolve(const std::string& url, const std::string& location) {
  ParsedUrl parsed(url);
  try {
    parsed.set(location);
  } catch (const base::Error& error) {
    throw base::failure("the server points elsewhere, but " + error.message());
  }
  return parsed.get(CURLUPART_URL);
}

} // namespace cupack::http
