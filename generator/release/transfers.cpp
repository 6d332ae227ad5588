#include "release/transfers.hpp"

namespace cupack::release {

ReleaseId release_id(const std::string& name, const std::string& version,
                     const std::optional<std::string>& variant) {
  return {name, version, variant, Index{name, version, variant}.file_name()};
}

Blob blob_of(const Asset& asset) { return {asset.name, asset.size, asset.sha256}; }

std::optional<std::string> if_index_of(const ReleaseId& release, std::optional<std::string> text) {
  return text && read_index(*text).file_name() == release.index_name ? std::move(text)
                                                                     : std::nullopt;
}

} // namespace cupack::release
