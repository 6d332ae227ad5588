#include "compile/project.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "compile/features.hpp"
#include "toolchain/host.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

bool is_selected(const recipe::Module& module, const Options& options) {
  return options.modules.empty() || base::contains(options.modules, module.name) ||
         base::contains(options.modules, module.family);
}

bool has_sources_to_compile(const Project& project, const Options& options) {
  const auto& modules = project.recipe.modules;
  return std::any_of(modules.begin(), modules.end(), [&](const recipe::Module& module) {
    return !module.prebuilt && is_selected(module, options);
  });
}

bool asks_toolkit_version(const recipe::Recipe& recipe) {
  return std::any_of(recipe.features.begin(), recipe.features.end(),
                     [](const auto& feature) { return feature.second.toolkit.has_value(); });
}

void check_names(const recipe::Recipe& recipe, const Options& options) {
  std::set<std::string> modules;
  std::set<std::string> externals;
  for (const auto& module : recipe.modules) {
    modules.insert({module.name, module.family});
    externals.insert(module.settings.externals.begin(), module.settings.externals.end());
  }
  for (const auto& name : options.modules) {
    if (!modules.contains(name)) {
      throw unknown_name("--modules", "module", name, {modules.begin(), modules.end()});
    }
  }
  for (const auto& external : options.externals) {
    if (!externals.contains(external.first)) {
      throw unknown_name("--external", "external", external.first,
                         {externals.begin(), externals.end()});
    }
  }
}

/// A later value of a macro replaces an earlier one, which the compiler would warn of.
void settle_defines(base::Strings& defines) {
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
  defines.assign(kept.rbegin(), kept.rend());
}

toolchain::Flags flags_for(const recipe::Module& module, const Project& project,
                           const Options& options) {
  const auto& root = project.recipe.root;
  const auto& settings = module.settings;
  toolchain::Flags flags;
  flags.add_variable(toolchain::prepend_variable, root);
  flags.ccbin.reset();
  base::append(flags.includes, settings.include);
  for (const auto& name : settings.externals) {
    if (const auto folder = options.externals.find(name); folder != options.externals.end()) {
      flags.includes.push_back(folder->second.string());
    }
  }
  base::append(flags.defines, settings.defines);
  for (const auto& [name, feature] : project.recipe.features) {
    if (feature.define && project.features.at(name)) {
      flags.defines.push_back(*feature.define);
    }
  }
  flags.add(settings.flags, root, "the recipe's flags");
  base::append(flags.defines, options.defines);
  flags.add(options.flags, root, "--flag");
  if (flags.ccbin) {
    throw base::usage_error("-ccbin cannot be among the flags: a build has one host compiler",
                            "choose it with --ccbin or NVCC_CCBIN");
  }
  flags.add_variable(toolchain::append_variable, root);
  settle_defines(flags.defines);
  if (package::is_host_kind(*module.kind)) {
    flags.host = {"-fPIC"};
    base::append(flags.host, settings.host_flags);
    base::append(flags.host, options.host_flags);
  }
  // An absolute way into the recipe's folder would tie __FILE__ to this checkout.
  for (auto* list : {&flags.includes, &flags.system_includes, &flags.pre_includes}) {
    for (auto& path : *list) {
      const auto name = project.paths->name_of(path);
      path = name.empty() ? "." : name.starts_with('<') ? path : name;
    }
  }
  return flags;
}

target::Targets targets_for(const recipe::Module& module, const Project& project) {
  target::Targets targets;
  for (const auto& target : module.only.apply(project.targets.targets)) {
    if (!project.toolchain->supports(target)) {
      throw toolchain::unsupported(target, *project.toolchain)
          .within("the module " + base::quote(module.name));
    }
    targets.insert(module.kind == package::ModuleKind::ptx ? target.as_ptx() : target);
  }
  return targets;
}

std::optional<std::string> switched_off(const recipe::Module& module, const Project& project,
                                        const Options& options) {
  if (!is_selected(module, options)) {
    return "it is not among --modules";
  }
  if (module.when && project.features.at(module.when->feature) != module.when->on) {
    return fmt::format("the feature {} is {}", base::quote(module.when->feature),
                       module.when->on ? "off" : "on");
  }
  return std::nullopt;
}

void plan_compiled(Item& item, const Project& project, const Options& options,
                   base::Reporter& reporter) {
  const auto& module = *item.module;
  item.targets = targets_for(module, project);
  if (module.kind == package::ModuleKind::fatbin && module.sources.size() > 1 &&
      std::erase_if(item.targets, [](const auto& target) { return target.is_ptx(); }) > 0) {
    reporter.warning(fmt::format("{} gets no PTX: several sources link only to machine code",
                                 base::quote(module.name)));
  }
  if (item.targets.empty()) {
    item.skipped = "it is for none of the build's targets";
    reporter.note(fmt::format("leaving out {}: {}", base::quote(module.name), *item.skipped));
    return;
  }
  for (const auto& name : module.settings.externals) {
    if (!options.externals.contains(name)) {
      throw base::usage_error(fmt::format("the module {} needs the external {}",
                                          base::quote(module.name), base::quote(name)),
                              fmt::format("give its include folder as --external {}=DIR", name));
    }
  }
}

} // namespace

void find_toolchain(Project& project, const Options& options, const base::Memo& memo,
                    base::Reporter& reporter, std::optional<base::Error>& why_none) {
  check_names(project.recipe, options);
  const bool compiles = has_sources_to_compile(project, options);
  project.looked_for_nvcc =
      compiles || (asks_toolkit_version(project.recipe) && !base::variable(cudarc_variable));
  if (const auto nvcc =
          project.looked_for_nvcc ? toolchain::find_nvcc(options.nvcc) : std::nullopt) {
    try {
      project.toolchain = toolchain::identify(*nvcc, options.ccbin, memo);
    } catch (const base::Error& error) {
      if (error.kind() != base::ErrorKind::failed) {
        throw;
      }
      why_none = error;
    }
  } else {
    why_none = toolchain::no_nvcc();
  }
  const auto* toolchain = project.toolchain ? &*project.toolchain : nullptr;
  project.paths.emplace(project.recipe.root, options.externals, toolchain);
  project.targets = toolchain::choose_targets(options.targets, project.recipe.targets,
                                              compiles ? toolchain : nullptr, reporter);
  if (compiles && toolchain != nullptr) {
    reporter.note(fmt::format("building with CUDA {} for {} (from {})", toolchain->version().text(),
                              target::list(project.targets.targets), project.targets.chosen_by));
  }
}

void plan_items(Project& project, const Options& options,
                const std::optional<base::Error>& why_no_toolchain, base::Reporter& reporter) {
  project.features = decide_features(project, options, reporter);
  base::Strings dropped;
  std::map<base::Strings, std::string> processors;
  for (const auto& module : project.recipe.modules) {
    Item item{.module = &module, .skipped = switched_off(module, project, options)};
    if (!module.prebuilt) {
      item.flags = flags_for(module, project, options);
    }
    if (const auto native = item.flags.native_options(); !native.empty() && project.toolchain) {
      if (!processors.contains(native)) {
        processors[native] = toolchain::native_processor(native, *project.toolchain);
      }
      item.flags.processor = processors[native];
    }
    if (item.is_compiled() && project.toolchain) {
      plan_compiled(item, project, options, reporter);
    } else if (item.is_compiled() && Project::may_drop(item, options)) {
      item.skipped = why_no_toolchain->message();
      dropped.push_back(base::quote(module.name));
    } else if (item.is_compiled()) {
      throw why_no_toolchain->within("cannot build " + base::quote(module.name));
    }
    project.items.push_back(std::move(item));
  }
  if (!dropped.empty()) {
    reporter.warning(fmt::format("leaving out the optional {}: {}", base::join(dropped, ", "),
                                 why_no_toolchain->message()));
  }
}

base::Strings variables_read(const Project& project, const Options& options) {
  std::set<std::string> names;
  const auto add = [&](const base::Strings& more) { names.insert(more.begin(), more.end()); };
  add(toolchain::target_variables());
  if (project.looked_for_nvcc) {
    add(options.nvcc ? base::Strings() : toolchain::nvcc_variables());
    add(toolchain::compiler_variables());
    add({"PATH", toolchain::roots_variable, "NVCC_CCBIN", toolchain::prepend_variable,
         toolchain::append_variable, "SOURCE_DATE_EPOCH"});
  }
  for (const auto& entry : project.recipe.features) {
    if (entry.second.toolkit) {
      add({cudarc_variable});
    }
    if (entry.second.library) {
      add({"PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "LIBRARY_PATH", "CC"});
    }
  }
  for (const auto& module : project.recipe.modules) {
    if (module.prebuilt && module.prebuilt->variable) {
      add({*module.prebuilt->variable});
    }
  }
  return {names.begin(), names.end()};
}

} // namespace cupack::compile
