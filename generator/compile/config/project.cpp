#include "compile/config/project.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "compile/config/features.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

bool has_sources_to_compile(const recipe::Recipe& recipe, const ConfigOptions& options) {
  return std::any_of(recipe.modules.begin(), recipe.modules.end(), [&](const auto& module) {
    return !module.prebuilt && is_selected(module, options);
  });
}

bool asks_toolkit_version(const recipe::Recipe& recipe) {
  return std::any_of(recipe.features.begin(), recipe.features.end(),
                     [](const auto& feature) { return feature.second.toolkit.has_value(); });
}

void require_known(std::string_view option, std::string_view noun, const std::string& name,
                   const std::set<std::string>& names) {
  if (names.contains(name)) {
    return;
  }
  const base::Strings known(names.begin(), names.end());
  auto hint = base::did_you_mean(name, known);
  if (hint.empty()) {
    hint = "the recipe has " + (known.empty() ? "none" : base::join(known, ", ").substr(0, 500));
  }
  throw base::usage_error(fmt::format("{}: there is no {} {}", option, noun, base::quote(name)),
                          hint);
}

} // namespace

bool is_selected(const recipe::Module& module, const ConfigOptions& options) {
  return options.modules.empty() || base::contains(options.modules, module.name) ||
         base::contains(options.modules, module.family);
}

std::string package_version(const recipe::Recipe& recipe, const ConfigOptions& options) {
  return options.package_version.value_or(recipe.package.version);
}

void check_recipe(const recipe::Recipe& recipe, const ConfigOptions& options) {
  if (recipe.package.name.empty()) {
    throw base::usage_error("the recipe has no [package], so there is nothing to build",
                            "for its [uses], see 'cupack lock' and 'cupack sync'");
  }
  if (package_version(recipe, options).empty()) {
    throw base::usage_error("'package' needs the key 'version'",
                            "write it in the recipe, or give --package-version");
  }
  std::set<std::string> modules;
  std::set<std::string> externals;
  std::set<std::string> features;
  for (const auto& module : recipe.modules) {
    modules.insert({module.name, module.family});
    externals.insert(module.settings.externals.begin(), module.settings.externals.end());
  }
  for (const auto& feature : recipe.features) {
    features.insert(feature.first);
  }
  for (const auto& name : options.modules) {
    require_known("--modules", "module", name, modules);
  }
  for (const auto& external : options.externals) {
    require_known("--external", "external", external.first, externals);
  }
  for (const auto& feature : options.features) {
    require_known("--feature", "feature", feature.first, features);
  }
}

bool needs_toolchain(const recipe::Recipe& recipe, const ConfigOptions& options) {
  return has_sources_to_compile(recipe, options) ||
         (asks_toolkit_version(recipe) && !base::variable(cudarc_variable));
}

ToolchainSearch find_toolchain(const recipe::Recipe& recipe, const ConfigOptions& options,
                               const base::Memo& memo) {
  const auto nvcc =
      needs_toolchain(recipe, options) ? toolchain::find_nvcc(options.nvcc) : std::nullopt;
  if (!nvcc) {
    return {.why_none = toolchain::no_nvcc()};
  }
  try {
    return {.found = toolchain::identify(*nvcc, options.ccbin, memo)};
  } catch (const base::Error& error) {
    if (error.kind() != base::ErrorKind::failed) {
      throw;
    }
    return {.why_none = error};
  }
}

toolchain::TargetChoice choose_targets(const Project& project, const ConfigOptions& options,
                                       base::Reporter& reporter) {
  const auto* compiler =
      has_sources_to_compile(project.recipe, options) ? project.toolchain() : nullptr;
  auto choice =
      toolchain::choose_targets(options.targets, project.recipe.targets, compiler, reporter);
  if (compiler != nullptr) {
    reporter.note(fmt::format("building with CUDA {} for {} (from {})", compiler->version().text(),
                              target::list(choice.targets), choice.chosen_by));
  }
  return choice;
}

} // namespace cupack::compile
