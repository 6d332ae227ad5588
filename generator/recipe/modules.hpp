#pragma once

#include "recipe/document.hpp"
#include "recipe/glob.hpp"
#include "recipe/recipe.hpp"

// Reads [[module]] tables, and the pieces that they share with the rest of a recipe.
namespace cupack::recipe {

/// Sorted by name.
std::vector<Module> read_modules(const Node& list, std::string_view package,
                                 const Settings& defaults,
                                 const std::map<std::string, Feature>& features, Globber& globber);

/// Adds a table's lists to `settings`.
Settings read_settings(const Node& table, Settings settings);
/// `keys`, followed by the keys that read_settings() reads.
base::Strings with_settings_keys(base::Strings keys);

/// Returns `name`. Throws an Error at `place` unless it is valid for a package, module, feature or
/// variant.
const std::string& checked_name(const std::string& name, const Node& place);
/// The node's text. An absolute path is a usage Error.
const std::string& relative_path(const Node& path);
/// The files that `pattern` matches. No match is a usage Error.
base::Strings matching_files(const Node& pattern, Globber& globber);
/// `text` with whatever a name cannot hold turned into '_'.
std::string name_from(std::string_view text);

} // namespace cupack::recipe
