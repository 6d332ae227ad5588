#pragma once

#include "base/error.hpp"
#include "compile/config/options.hpp"
#include "compile/config/pinned_folders.hpp"

#include <mutex>

namespace cupack::compile {

/// Where an external is on this machine. All paths are absolute.
struct FoundExternal {
  base::Path root{};
  base::Strings includes{};
  base::Strings library_folders{};
  std::optional<base::Path> python_headers{}; ///< Also among `includes`.
};

struct Externals {
  std::map<std::string, FoundExternal> found{};
  std::map<std::string, base::Error> missing{}; ///< Why each cannot be had.

  /// For PathMap.
  std::map<std::string, base::Path> places() const;
};

/// Looks for each external once: in --external, and else where the recipe says that it comes from.
class ExternalFinder {
public:
  ExternalFinder(const ConfigOptions& options, const PinnedFolders& pinned)
      : options_(options), pinned_(pinned) {}

  /// For the recipe's patterns. Throws if it is missing.
  base::Path root_of(const recipe::Recipe& recipe, const std::string& name);
  /// Those of `needed`, which are looked for side by side, those of --external, and any that
  /// root_of() was asked for.
  Externals find_all(const recipe::Recipe& recipe, std::set<std::string> needed);

private:
  void look_for(const recipe::Recipe& recipe, const std::string& name);
  FoundExternal locate(const recipe::Recipe& recipe, const std::string& name) const;

  const ConfigOptions& options_;
  const PinnedFolders& pinned_;
  std::mutex mutex_;
  Externals externals_;
};

} // namespace cupack::compile
