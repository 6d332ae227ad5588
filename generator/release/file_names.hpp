#pragma once

#include "package/manifest.hpp"

// What a release's files are called.
namespace cupack::release {

/// <stem>-<part>.tar.zst, or without a part the one archive of a release that is not split.
std::string archive_name(const std::string& stem, const std::optional<std::string>& part);

/// What GitHub makes of a release asset's name: it turns '~' into '.'.
std::string as_github_names_it(std::string_view name);
/// The file of that name in `folder`, or failing that, the one that GitHub renamed.
base::Path find_release_file(const base::Path& folder, const std::string& name);

/// Refuses a file that is named as another release than it holds. The signature does not cover the
/// name, so an old release could be served under a new one's.
void check_file_name(const base::Path& file, const package::Manifest& manifest);

} // namespace cupack::release
