#pragma once

#include "base/files.hpp"

#include <optional>
#include <string>

namespace cupack::base {

/// An environment variable; an empty one counts as unset.
std::optional<std::string> variable(const std::string& name);

/// A name with a slash is taken as a path; any other is looked for in `search_path` (PATH).
std::optional<Path> find_program(const std::string& name,
                                 const std::optional<std::string>& search_path = variable("PATH"));

/// CUPACK_CACHE_DIR, else "cupack" in XDG_CACHE_HOME or ~/.cache; nothing without a home.
std::optional<Path> user_cache_folder();
/// CUPACK_DATA_DIR, else "cupack" in XDG_DATA_HOME or ~/.local/share; nothing without a home.
std::optional<Path> user_data_folder();
/// The folder in that one where toolkits are installed, each as VERSION-DIGEST.
constexpr const char* toolkits_folder = "toolkits";

} // namespace cupack::base
