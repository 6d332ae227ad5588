#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

#include <map>

namespace cupack::toolchain {
struct Toolchain;
}

namespace cupack::compile {

/// Translates between this machine's paths and names that are the same on every machine: relative
/// to the recipe, or beginning with "<toolkit>", "<external:NAME>" and the like.
class PathMap {
public:
  /// `toolchain` may be null.
  PathMap(const base::Path& root, const std::map<std::string, base::Path>& externals,
          const toolchain::Toolchain* toolchain);

  const std::string& root() const { return root_; }

  /// `path` is absolute or relative to the root. One under no known folder gets "<system>".
  std::string name_of(std::string_view path) const;
  /// Absolute.
  std::string path_of(std::string_view name) const;
  /// Whether a name is in the toolkit or the system, where files are the same for many sources.
  static bool is_shared(std::string_view name);

  /// For arguments and messages: replaces known folders wherever they appear.
  std::string hide(std::string_view text) const;
  /// The same, but for defines and run paths: those are text that reaches the result as it is.
  base::Strings hide_in_flags(const base::Strings& words) const;
  /// The reverse of hide().
  std::string reveal(std::string_view text) const;

  /// Makes the host compiler write names, not paths, into __FILE__ and debug information.
  base::Strings prefix_map_arguments() const;

private:
  struct Place {
    std::string folder;
    std::string name;
  };

  void add(const base::Path& folder, const std::string& name);

  std::string root_;
  std::vector<Place> by_folder_; ///< Longest first.
  std::vector<Place> by_name_;   ///< Likewise.
};

} // namespace cupack::compile
