#pragma once

#include "compile/config/options.hpp"
#include "compile/inputs/path_map.hpp"
#include "recipe/recipe.hpp"
#include "toolchain/flags.hpp"
#include "toolchain/target_choice.hpp"

namespace cupack::compile {

/// A recipe's module, as this build will make it.
struct ConfiguredModule {
  const recipe::Module* recipe = nullptr;
  toolchain::Flags flags{};
  target::Targets targets{};
  std::optional<std::string> skipped{}; ///< Why it is left out.
  /// Whether the build goes on without it if it cannot be made: it is optional, and --strict is
  /// off.
  bool may_fail = false;

  const std::string& name() const { return recipe->name; }
  bool is_compiled() const { return !skipped && !recipe->prebuilt; }
};

/// What the search for nvcc gave.
struct ToolchainSearch {
  std::optional<toolchain::Toolchain> found{};
  std::optional<base::Error> why_none{};
};

/// What a build decides before it compiles anything. Each field is the result of one pass, which
/// needs only the fields above it.
struct Project {
  recipe::Recipe recipe{};
  ToolchainSearch search{};
  std::optional<PathMap> paths{};
  toolchain::TargetChoice targets{};
  std::map<std::string, bool> features{};
  std::vector<ConfiguredModule> modules{}; ///< In the recipe's order.

  /// Null if there is none.
  const toolchain::Toolchain* toolchain() const { return search.found ? &*search.found : nullptr; }
};

/// A usage Error unless the recipe has a package, and all that the options name.
void check_recipe(const recipe::Recipe& recipe, const ConfigOptions& options);

/// A recipe of prebuilt modules needs no nvcc.
bool needs_toolchain(const recipe::Recipe& recipe, const ConfigOptions& options);

/// --package-version, or else the recipe's. Empty if there is neither.
std::string package_version(const recipe::Recipe& recipe, const ConfigOptions& options);

/// Finding none is no error yet, since every module that needs one may be optional.
ToolchainSearch find_toolchain(const recipe::Recipe& recipe, const ConfigOptions& options,
                               const base::Memo& memo);

toolchain::TargetChoice choose_targets(const Project& project, const ConfigOptions& options,
                                       base::Reporter& reporter);

/// Whether --modules lets it through.
bool is_selected(const recipe::Module& module, const ConfigOptions& options);

} // namespace cupack::compile
