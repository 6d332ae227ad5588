#pragma once

#include "recipe/recipe.hpp"

namespace cupack::compile {

/// How a build gets the folders of what its recipe pins. It asks only for those that it needs, and
/// downloads nothing itself. Both throw if there is none to be had, and may be called from several
/// threads.
struct PinnedFolders {
  std::function<base::Path(const recipe::Recipe&)> toolkit{};
  recipe::FindExternal external{};
};

} // namespace cupack::compile
