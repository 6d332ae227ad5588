#include "compile/modules/host_module.hpp"

#include "compile/modules/library_facts.hpp"
#include "package/layout.hpp"
#include "toolchain/flag_uses.hpp"

namespace cupack::compile {
namespace {

Plan plan_shared_link(const ConfiguredModule& module, const std::vector<GivenFile>& objects,
                      const LibraryPlanner& planner) {
  std::set<std::string> undefined;
  for (const auto& object : objects) {
    const auto needs = image_info::read_host_code(base::read_file(object.path)).undefined_symbols;
    undefined.insert(needs.begin(), needs.end());
  }
  auto link = toolchain::link_flags(module.flags);
  link.options.insert(link.options.begin(), module.flags.project.link.begin(),
                      module.flags.project.link.end());
  base::append(link.options, module.flags.host);
  for (const auto& folder : module.flags.library_folders) {
    link.options.push_back("-L" + folder);
  }
  base::append(link.libraries, links_for(module, {undefined.begin(), undefined.end()}));
  return planner.link_shared(package::shared_library_name(module.name(), module.recipe->soversion),
                             names_of(objects), link.options, link.libraries);
}

} // namespace

NvccCommand object_command(const JobSteps& steps, const std::string& source) {
  NvccCommand command = steps.command_for(source, true);
  command.output = NvccCommand::Output::object;
  command.relocatable = steps.module().recipe->rdc;
  for (const auto& target : steps.module().targets) {
    command.gencodes.push_back({target.as_ptx(), target});
  }
  return command;
}

std::string build_library(JobSteps& steps, const LibraryPlanner& planner, bool strip) {
  const auto& recipe = *steps.module().recipe;
  std::vector<NvccCommand> commands;
  for (const auto& source : recipe.sources) {
    commands.push_back(object_command(steps, source));
  }
  auto objects = steps.compile_all(commands);
  if (recipe.rdc) {
    objects.push_back(steps.keep("device_link.o", steps.device_link(commands.front(), objects)));
  }
  const bool shared = recipe.kind == package::ModuleKind::shared_library;
  auto library = steps.run(shared ? plan_shared_link(steps.module(), objects, planner)
                                  : planner.archive(names_of(objects)),
                           objects);
  if (!strip) {
    return library;
  }
  return steps.run(planner.strip("library", shared), {steps.keep("library", library)});
}

} // namespace cupack::compile
