#include "compile/config/modules.hpp"

#include "base/format.hpp"
#include "compile/config/module_flags.hpp"
#include "compile/config/unused_flags.hpp"
#include "toolchain/host.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

target::Targets targets_for(const recipe::Module& module, const Project& project,
                            base::Reporter& reporter) {
  target::Targets targets;
  for (const auto& target : module.only.apply(project.targets.targets)) {
    if (!project.toolchain()->supports(target)) {
      throw toolchain::unsupported(target, *project.toolchain())
          .within("the module " + base::quote(module.name));
    }
    targets.insert(module.kind == package::ModuleKind::ptx ? target.as_ptx() : target);
  }
  if (module.kind == package::ModuleKind::fatbin && module.sources.size() > 1 &&
      std::erase_if(targets, [](const auto& target) { return target.is_ptx(); }) > 0) {
    reporter.warning(fmt::format("{} gets no PTX: several sources link only to machine code",
                                 base::quote(module.name)));
  }
  return targets;
}

std::optional<std::string> why_switched_off(const recipe::Module& module, const Project& project,
                                            const ConfigOptions& options) {
  if (!is_selected(module, options)) {
    return "it is not among --modules";
  }
  if (module.when && project.features.at(module.when->feature) != module.when->on) {
    return fmt::format("the feature {} is {}", base::quote(module.when->feature),
                       module.when->on ? "off" : "on");
  }
  return std::nullopt;
}

/// An optional module can do without an external that cannot be fetched or is not installed.
void require_externals(ConfiguredModule& module, const Externals& externals,
                       base::Reporter& reporter) {
  for (const auto& name : module.recipe->settings.externals) {
    const auto missing = externals.missing.find(name);
    if (missing == externals.missing.end()) {
      continue;
    }
    const auto& error = missing->second;
    if (!module.may_fail || error.kind() != base::ErrorKind::failed) {
      throw error.within("cannot build " + base::quote(module.name()));
    }
    module.skipped = error.message();
    reporter.warning(fmt::format("leaving out the optional {}: {}", base::quote(module.name()),
                                 error.message()));
    return;
  }
}

void warn_of_unfit_libdir(const std::vector<ConfiguredModule>& modules, const Options& options,
                          base::Reporter& reporter) {
  const auto is_library = [](const ConfiguredModule& module) {
    const auto& kind = module.recipe->kind;
    return !module.skipped && kind && package::is_host_kind(*kind);
  };
  const auto& libdir = options.config.project.unfit_libdir;
  if (libdir && std::any_of(modules.begin(), modules.end(), is_library)) {
    reporter.warning(fmt::format(
        "the project's libdir is {}, but a package's must lie within its prefix and begin with "
        "'lib', so its libraries go in {}: install it with the prefix that suits, or give --libdir",
        base::quote(*libdir), base::quote(options.output.libdir)));
  }
}

/// Asks the host compiler what -march=native means here, once for each set of such options.
class NativeProcessors {
public:
  std::optional<std::string> of(const toolchain::Flags& flags, const Project& project) {
    const auto options = flags.native_options();
    if (options.empty() || project.toolchain() == nullptr) {
      return std::nullopt;
    }
    if (!known_.contains(options)) {
      known_[options] = toolchain::native_processor(options, *project.toolchain());
    }
    return known_[options];
  }

private:
  std::map<base::Strings, std::string> known_;
};

} // namespace

std::set<std::string> externals_needed(const Project& project, const ConfigOptions& options) {
  std::set<std::string> names;
  for (const auto& module : project.recipe.modules) {
    const auto& externals = module.settings.externals;
    if (!externals.empty() && !module.prebuilt && project.toolchain() != nullptr &&
        !why_switched_off(module, project, options) &&
        !module.only.apply(project.targets.targets).empty()) {
      names.insert(externals.begin(), externals.end());
    }
  }
  return names;
}

std::vector<ConfiguredModule> configure_modules(const Project& project, const Options& options,
                                                base::Reporter& reporter) {
  std::vector<ConfiguredModule> modules;
  base::Strings without_toolchain;
  NativeProcessors processors;
  for (const auto& recipe : project.recipe.modules) {
    auto& module = modules.emplace_back(
        ConfiguredModule{.recipe = &recipe,
                         .skipped = why_switched_off(recipe, project, options.config),
                         .may_fail = recipe.optional && !options.output.strict});
    if (!recipe.prebuilt) {
      auto own = flags_of_recipe(recipe, project);
      own.processor = processors.of(own, project);
      auto repeated = flags_of_original(recipe, own, project, options.config);
      module.flags = repeated ? std::move(*repeated) : flags_for(recipe, project, options.config);
      module.flags.processor = processors.of(module.flags, project);
      if (auto summary = own.summary(); summary != module.flags.summary()) {
        module.recipe_flags = std::move(summary);
      }
    }
    if (!module.is_compiled()) {
      continue;
    }
    if (project.toolchain() == nullptr) {
      if (!module.may_fail) {
        throw project.search.why_none->within("cannot build " + base::quote(recipe.name));
      }
      module.skipped = project.search.why_none->message();
      without_toolchain.push_back(base::quote(recipe.name));
      continue;
    }
    module.targets = targets_for(recipe, project, reporter);
    if (module.targets.empty()) {
      module.skipped = "it is for none of the build's targets";
      reporter.note(fmt::format("leaving out {}: {}", base::quote(recipe.name), *module.skipped));
    } else {
      require_externals(module, project.externals, reporter);
    }
  }
  if (!without_toolchain.empty()) {
    reporter.warning(fmt::format("leaving out the optional {}: {}",
                                 base::join(without_toolchain, ", "),
                                 project.search.why_none->message()));
  }
  if (project.toolchain() != nullptr) {
    warn_of_unused_flags(modules, *project.toolchain(), reporter);
    warn_of_misplaced_paths(options.config, project.recipe.root, reporter);
  }
  warn_of_unfit_libdir(modules, options, reporter);
  return modules;
}

} // namespace cupack::compile
