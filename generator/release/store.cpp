#include "release/store.hpp"

#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "http/url.hpp"
#include "release/folder_store.hpp"
#include "release/oci_store.hpp"
#include "release/web_store.hpp"

#include <algorithm>

namespace cupack::release {

std::unique_ptr<Store> Store::open(const std::string& location, const base::Path& base_folder,
                                   Access access) {
  if (const auto folder = http::folder_named_by(location)) {
    return open_folder_store(base_folder / *folder, access);
  }
  const auto scheme = http::scheme_of(location);
  if (scheme == "http" || scheme == "https") {
    return open_web_store(location, access);
  }
  if (scheme == "oci" || scheme == "oci+http" || scheme == "oci+https") {
    return open_oci_store(*scheme, location.substr(scheme->size() + 3), access);
  }
  throw base::usage_error(
      fmt::format("cannot use {} as a place for packages",
                  base::quote(http::without_secrets(location))),
      "give a folder, or a URL that begins with https://, http://, oci:// or file:///");
}

base::Error already_published(std::string_view where) {
  return base::failure(fmt::format("{} already exists with other contents", base::quote(where)),
                       "what is published is never replaced; give the package a new version");
}

base::Error name_taken(std::string_view where) {
  return base::failure(fmt::format("{} already exists with other contents", base::quote(where)),
                       "if another job has begun to publish this version, let it finish, or delete "
                       "the files that no index lists; or give the package a new version");
}

void wait_for_rivals(double write_ms) {
  constexpr double least_ms = 150;
  constexpr double most_ms = 10'000;
  base::sleep_for(
      std::chrono::milliseconds(static_cast<int>(std::min(least_ms + 2 * write_ms, most_ms))));
}

} // namespace cupack::release
