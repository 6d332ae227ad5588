#pragma once

#include "compile/options.hpp"
#include "compile/path_map.hpp"
#include "recipe/recipe.hpp"
#include "toolchain/flags.hpp"
#include "toolchain/target_choice.hpp"

namespace cupack::compile {

/// A recipe's module, as this build will make it.
struct Item {
  const recipe::Module* module = nullptr;
  toolchain::Flags flags{};
  target::Targets targets{};
  std::optional<std::string> skipped{}; ///< Why it is left out.

  const std::string& name() const { return module->name; }
  bool is_compiled() const { return !skipped && !module->prebuilt; }
};

/// What a build decides before it compiles anything.
struct Project {
  recipe::Recipe recipe{};
  std::optional<toolchain::Toolchain> toolchain{};
  std::optional<PathMap> paths{};
  toolchain::TargetChoice targets{};
  std::map<std::string, bool> features{};
  std::vector<Item> items{};
  bool looked_for_nvcc = false;

  /// Whether this build may leave the module out when it cannot be made.
  static bool may_drop(const Item& item, const Options& options) {
    return item.module->optional && !options.strict;
  }
};

// The passes, in order. Each fills in its part of `project`.
void find_toolchain(Project& project, const Options& options, const base::Memo& memo,
                    base::Reporter& reporter, std::optional<base::Error>& why_none);
void plan_items(Project& project, const Options& options,
                const std::optional<base::Error>& why_no_toolchain, base::Reporter& reporter);

/// The environment variables that this build depends on.
base::Strings variables_read(const Project& project, const Options& options);

} // namespace cupack::compile
