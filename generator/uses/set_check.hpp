#pragma once

#include "recipe/recipe.hpp"

namespace cupack::uses {

/// One build of a package in a set, and what the recipe asks of it.
struct Member {
  const recipe::Use* use = nullptr;
  const package::Manifest* manifest = nullptr;
};

/// Checks abi, modules, exports and targets, and that no two packages define one library name or
/// strong symbol. `targets` are wanted of every member, besides its own. One Error lists all
/// faults.
void check_set(const std::vector<Member>& members, const target::Targets& targets);

} // namespace cupack::uses
