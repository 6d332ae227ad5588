#pragma once

#include "http/transfers.hpp"
#include "release/index.hpp"
#include "release/store.hpp"

// What publishing and downloading share.
namespace cupack::release {

ReleaseId release_id(const std::string& name, const std::string& version,
                     const std::optional<std::string>& variant);
Blob blob_of(const Asset& asset);
/// `text`, unless it is the index of another version than `release` names. For a file that was
/// found under the name that GitHub would give it, which may be that version's own.
std::optional<std::string> if_index_of(const ReleaseId& release, std::optional<std::string> text);

} // namespace cupack::release
