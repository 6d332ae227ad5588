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

void check_toolkit(const recipe::Toolkit& wanted, const toolchain::Toolchain& found,
                   bool is_pinned) {
  const auto described =
      fmt::format("{} (from {}) is CUDA {}", base::quote(found.nvcc.path.native()),
                  found.nvcc.chosen_by, found.facts.cuda);
  if (!wanted.accepts(found.version())) {
    throw base::failure(
        fmt::format("the recipe requires CUDA {}, and {}", wanted.conditions_text, described),
        is_pinned ? "make [toolkit]'s 'version' and 'requires' agree"
                  : "name another with --nvcc; 'cupack toolkit list' may show one, and 'cupack "
                    "toolkit install' gets CUDA 13 or newer");
  }
  // A release's third number is not nvcc's.
  const auto numbers =
      is_pinned ? base::split(*wanted.version, ".") : std::vector<std::string_view>();
  if (is_pinned &&
      !(found.facts.cuda + '.')
           .starts_with(numbers.size() > 1 ? fmt::format("{}.{}.", numbers[0], numbers[1])
                                           : *wanted.version + '.')) {
    throw base::untrusted(
        fmt::format("the recipe pins CUDA {}, but {}", *wanted.version, described),
        "cupack.lock has another release's files; run 'cupack lock --update toolkit'");
  }
}

} // namespace

bool is_selected(const recipe::Module& module, const ConfigOptions& options) {
  if (options.original) {
    return !options.original->manifest.absent_modules.contains(module.name);
  }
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
  if (options.original && options.original->manifest.name != recipe.package.name) {
    throw base::usage_error("the recipe is for the package " + base::quote(recipe.package.name),
                            "give the folder of this one's sources after it");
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
  for (const auto& external : recipe.externals) {
    externals.insert(external.first);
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
    require_known(options.original ? "the package's features" : "--feature", "feature",
                  feature.first, features);
  }
}

void take_prebuilt_from_original(const ConfigOptions& options, recipe::Recipe& recipe) {
  for (auto& module : recipe.modules) {
    if (options.original && module.prebuilt &&
        options.original->prebuilt_files.contains(module.name)) {
      module.prebuilt->path =
          options.original->prebuilt_files.at(module.name).lexically_relative(recipe.root);
      module.prebuilt->variable.reset();
    }
  }
}

bool needs_toolchain(const recipe::Recipe& recipe, const ConfigOptions& options) {
  return has_sources_to_compile(recipe, options) ||
         (asks_toolkit_version(recipe) && !base::variable(cudarc_variable));
}

bool uses_pinned_toolkit(const recipe::Recipe& recipe, const ConfigOptions& options) {
  return recipe.toolkit.version && !options.nvcc && !base::variable("CUPACK_NVCC");
}

ToolchainSearch find_toolchain(const recipe::Recipe& recipe, const ConfigOptions& options,
                               const PinnedFolders& pinned, const base::Memo& memo) {
  if (!needs_toolchain(recipe, options)) {
    return {.why_none = toolchain::no_nvcc()};
  }
  try {
    const bool is_pinned = uses_pinned_toolkit(recipe, options);
    const auto nvcc = is_pinned ? toolchain::ChosenProgram{std::filesystem::canonical(
                                                               pinned.toolkit(recipe) / "bin/nvcc"),
                                                           "the recipe"}
                                : toolchain::find_nvcc(options.nvcc);
    if (!nvcc) {
      throw toolchain::no_nvcc();
    }
    auto found = toolchain::identify(*nvcc, options.ccbin, memo);
    check_toolkit(recipe.toolkit, found, is_pinned);
    return {.found = std::move(found)};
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
  const bool from_package = options.original && options.targets;
  base::Reporter silent; // For the notes of variables that --targets overrides.
  auto choice = toolchain::choose_targets(options.targets, project.recipe.targets, compiler,
                                          from_package ? silent : reporter);
  if (from_package) {
    choice.chosen_by = "the package";
  }
  if (compiler != nullptr) {
    reporter.note(fmt::format("building with CUDA {} for {} (from {})", compiler->version().text(),
                              target::list(choice.targets), choice.chosen_by));
  }
  return choice;
}

} // namespace cupack::compile
