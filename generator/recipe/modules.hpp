#pragma once

#include "recipe/document.hpp"
#include "recipe/glob.hpp"
#include "recipe/recipe.hpp"

// Reads [[module]] tables, and the pieces that they share with the rest of a recipe.
namespace cupack::recipe {

/// Sorted by name.
std::vector<Module> read_modules(const Node& list, const Settings& defaults,
                                 const std::map<std::string, Feature>& features, Globber& globber);

/// Adds a table's lists to `settings`.
Settings read_settings(const Node& table, Settings settings);
/// `keys` and those of Settings.
base::Strings with_settings_keys(base::Strings keys);

/// `name`, if a package, module, feature or variant may be called that.
const std::string& checked_name(const std::string& name, const Node& place);
const std::string& relative_path(const Node& path);
/// The files of one pattern, of which there must be some.
base::Strings matching_files(const Node& pattern, Globber& globber);
/// `text` with whatever a name cannot hold turned into '_'.
std::string name_from(std::string_view text);

} // namespace cupack::recipe
