#include "compile/host_module.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "toolchain/host.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

bool any_starts_with(const base::Strings& symbols, const base::Strings& prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const std::string& prefix) {
    const auto next = std::lower_bound(symbols.begin(), symbols.end(), prefix);
    return next != symbols.end() && next->starts_with(prefix);
  });
}

/// The recipe's links, then the runtimes that the compiler's own code calls for.
base::Strings links_for(const recipe::Module& module, const base::Strings& undefined) {
  auto links = module.links;
  const auto add = [&](const std::string& name) {
    std::erase(links, name);
    links.push_back(name);
  };
  if (module.rdc) {
    add("cudadevrt");
  }
  if (base::contains(links, "cudart_static")) {
    for (const auto* name : {"cudart_static", "rt", "pthread", "dl"}) {
      add(name);
    }
  } else if (any_starts_with(undefined, {"__cuda", "cudaLaunch"})) {
    add("cudart");
  }
  if (base::contains(links, "cudart_static") ||
      any_starts_with(undefined, {"_Z", "__cxa_guard", "__cxa_throw", "__gxx_"})) {
    add("stdc++");
  }
  return links;
}

/// Runs one program over the inputs, as a cached step that writes `output`.
std::string run_utility(Engine& engine, Step step, const base::Strings& salt,
                        const LinkInputs& inputs, const Owner& owner, Story& story) {
  step.inputs = inputs.names();
  const auto tool = name_of(step.tool);
  Plan plan{.result = step.outputs.front(), .salt = salt};
  plan.steps.push_back(std::move(step));
  return Unit(engine, std::move(plan), {fmt::format("{} ({})", owner.label, tool), "", owner.rank},
              {}, story, inputs.files())
      .product();
}

/// Its path, and the salt that names it by content.
std::pair<std::string, base::Strings> utility(Engine& engine, const std::string& name) {
  const auto path = toolchain::find_utility(name, engine.toolchain).string();
  const auto digest = engine.index.at(path).digest().value_or(Sha256());
  return {path, {fmt::format("{}={}", name, digest.hex())}};
}

std::string archive(Engine& engine, const LinkInputs& objects, const Owner& owner, Story& story) {
  const auto [ar, salt] = utility(engine, "ar");
  Step step{.tool = Tool::ar, .arguments = {ar, "qcsD", "library"}, .outputs = {"library"}};
  base::append(step.arguments, objects.names());
  return run_utility(engine, std::move(step), salt, objects, owner, story);
}

std::string link_shared(Engine& engine, const Item& item, const LinkInputs& objects,
                        const Owner& owner, Story& story) {
  Step step{.tool = Tool::link,
            .arguments = {engine.toolchain.host_compiler.path.string(), "-shared", "-o",
                          in_scratch("library"), fmt::format("-Wl,-soname,lib{}.so", item.name())},
            .outputs = {"library"},
            .reads_source = true};
  base::append(step.arguments, item.flags.host);
  std::set<std::string> undefined;
  for (const auto& object : objects.files()) {
    step.arguments.push_back(in_scratch(object.name));
    const auto needs = image_info::read_host_code(base::read_file(object.path)).undefined_symbols;
    undefined.insert(needs.begin(), needs.end());
  }
  for (const auto& folder : engine.toolchain.library_folders()) {
    step.arguments.push_back("-L" + folder);
  }
  for (const auto& name : links_for(*item.module, {undefined.begin(), undefined.end()})) {
    step.arguments.push_back("-l" + name);
  }
  base::append(step.arguments, {"-Wl,--as-needed", "-lm"});
  auto salt = utility(engine, "ld").second;
  for (const auto& name : toolchain::compiler_variables()) {
    if (const auto value = base::variable(name)) {
      salt.push_back(fmt::format("{}={}", name, engine.paths.hide(*value)));
    }
  }
  return run_utility(engine, std::move(step), salt, objects, owner, story);
}

std::string strip(Engine& engine, std::string_view library, bool shared, const Owner& owner,
                  Story& story) {
  LinkInputs input(engine);
  input.add("library", library);
  const auto [program, salt] = utility(engine, "strip");
  Step step{.tool = Tool::strip,
            .arguments = {program, "-D", shared ? "--strip-unneeded" : "--strip-debug", "-o",
                          "stripped", "library"},
            .outputs = {"stripped"}};
  return run_utility(engine, std::move(step), salt, input, owner, story);
}

base::Error missing_export(const std::string& name, const base::Strings& defined) {
  const auto mangled = fmt::format("{}{}", name.size(), name);
  const bool is_cpp = std::any_of(defined.begin(), defined.end(), [&](const std::string& symbol) {
    return symbol.starts_with("_Z") && base::contains(symbol, mangled);
  });
  auto hint =
      is_cpp ? "it has a C++ name; declare it extern \"C\"" : base::did_you_mean(name, defined);
  return base::failure(fmt::format("it does not define the export {}", base::quote(name)),
                       hint.empty() ? "define it, or take it out of 'exports'" : hint);
}

} // namespace

Task object_task(const Project& project, const Item& item, const std::string& source) {
  Task task = task_for(project, item, source, true);
  task.output = Task::Output::object;
  task.relocatable = item.module->rdc;
  for (const auto& target : item.targets) {
    task.gencodes.push_back({target.as_ptx(), target});
  }
  return task;
}

std::string build_library(Engine& engine, const Project& project, const Item& item,
                          const Owner& owner, Story& story) {
  std::vector<Task> tasks;
  for (const auto& source : item.module->sources) {
    tasks.push_back(object_task(project, item, source));
  }
  LinkInputs objects(engine);
  objects.compile(tasks, owner, story);
  if (item.module->rdc) {
    objects.add("device_link.o", objects.device_link(tasks.front(), owner, story));
  }
  const bool shared = item.module->kind == package::ModuleKind::shared_library;
  auto library = shared ? link_shared(engine, item, objects, owner, story)
                        : archive(engine, objects, owner, story);
  return engine.options.strip ? strip(engine, library, shared, owner, story) : library;
}

package::Library describe_library(const recipe::Module& module, const image_info::HostCode& code,
                                  std::string path) {
  auto defined = code.strong_symbols;
  base::append(defined, code.weak_symbols);
  for (const auto& name : module.exports) {
    if (!base::contains(defined, name)) {
      throw missing_export(name, defined);
    }
  }
  auto links = links_for(module, code.undefined_symbols);
  if (code.format == image_info::HostFormat::shared_library) {
    // These are inside it already.
    std::erase_if(links, [](const std::string& name) {
      return name.ends_with("_static") || name == "cudadevrt";
    });
  }
  return {std::move(path), code.targets, module.exports, code.strong_symbols, std::move(links)};
}

} // namespace cupack::compile
