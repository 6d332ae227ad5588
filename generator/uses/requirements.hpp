#pragma once

#include "recipe/recipe.hpp"

namespace cupack::uses {

/// One build of a package in [uses], and what the recipe requires of it.
struct UsedPackage {
  const recipe::Use* use = nullptr;
  const package::Manifest* manifest = nullptr;
};

/// Checks abi, modules, exports and targets, and that no two packages define the same library name
/// or strong symbol. `targets` are required of every package, besides its own. One Error lists all
/// faults.
void check_requirements(const std::vector<UsedPackage>& used_packages,
                        const target::Targets& targets);

} // namespace cupack::uses
