#include "compile/config/modules.hpp"

#include "base/format.hpp"
#include "compile/config/project_flags.hpp"
#include "compile/config/unused_flags.hpp"
#include "toolchain/host.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

/// Keeps only the last value of each macro, since the compiler would warn of a redefinition.
base::Strings last_of_each_define(const base::Strings& defines) {
  std::set<std::string> seen;
  base::Strings kept;
  for (auto define = defines.rbegin(); define != defines.rend(); ++define) {
    const auto name = define->substr(0, define->find_first_of("=("));
    if (name != base::c_identifier(name) || define->find_first_of("\r\n") != std::string::npos) {
      throw base::usage_error(fmt::format("{} is not a define", base::quote(*define)),
                              "write NAME or NAME=VALUE on one line, without -D");
    }
    if (seen.insert(name).second) {
      kept.push_back(*define);
    }
  }
  return {kept.rbegin(), kept.rend()};
}

/// An absolute path into the recipe's folder would tie __FILE__ to this checkout.
void make_relative_to_recipe(base::Strings& folders, const PathMap& paths) {
  for (auto& folder : folders) {
    if (const auto portable = paths.to_portable(folder);
        portable.root() == PortablePath::Root::recipe) {
      folder = portable.text().empty() ? "." : portable.text();
    }
  }
}

toolchain::Flags flags_for(const recipe::Module& module, const Project& project,
                           const ConfigOptions& options) {
  const auto& root = project.recipe.root;
  const auto& settings = module.settings;
  toolchain::Flags flags;
  flags.add_variable(toolchain::prepend_variable, root);
  flags.ccbin.reset(); // The toolchain has taken that one already.
  base::append(flags.includes, settings.include);
  for (const auto& name : settings.externals) {
    if (const auto folder = options.externals.find(name); folder != options.externals.end()) {
      flags.includes.push_back(folder->second.string());
    }
  }
  for (const auto& define : settings.defines) {
    flags.define(define);
  }
  for (const auto& [name, feature] : project.recipe.features) {
    if (feature.define && project.features.at(name)) {
      flags.define(*feature.define);
    }
  }
  flags.add(settings.flags, root, "the recipe's flags");
  for (const auto& define : options.defines) {
    flags.define(define);
  }
  flags.add(options.flags, root, "--flag");
  if (flags.ccbin) {
    throw base::usage_error("-ccbin cannot be among the flags: a build has one host compiler",
                            "choose it with --ccbin or NVCC_CCBIN");
  }
  flags.add_variable(toolchain::append_variable, root);
  const auto* toolchain = project.toolchain();
  add_project_flags(options.project, module, toolchain != nullptr ? toolchain->version().major : 0,
                    flags);
  flags.defines = last_of_each_define(flags.defines);
  if (package::is_host_kind(*module.kind)) {
    flags.host = {"-fPIC"};
    base::append(flags.host, settings.host_flags);
    base::append(flags.host, options.host_flags);
  }
  if (needs_lto_turned_off(module, flags)) {
    flags.host.emplace_back("-fno-lto");
  }
  for (auto* list : {&flags.includes, &flags.system_includes, &flags.pre_includes}) {
    make_relative_to_recipe(*list, *project.paths);
  }
  return flags;
}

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

void require_externals(const recipe::Module& module, const ConfigOptions& options) {
  for (const auto& name : module.settings.externals) {
    if (!options.externals.contains(name)) {
      throw base::usage_error(fmt::format("the module {} needs the external {}",
                                          base::quote(module.name), base::quote(name)),
                              fmt::format("give its include folder as --external {}=DIR", name));
    }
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
      module.flags = flags_for(recipe, project, options.config);
      module.flags.processor = processors.of(module.flags, project);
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
      require_externals(recipe, options.config);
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
