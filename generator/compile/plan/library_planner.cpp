#include "compile/plan/library_planner.hpp"

#include "base/format.hpp"
#include "toolchain/host.hpp"

namespace cupack::compile {

Plan LibraryPlanner::plan_of(Step step, const std::string& utility) const {
  Plan plan{.result = step.outputs.front(),
            .key_extras = step.tool == Tool::link ? inputs_.linker_key() : inputs_.compiler_key()};
  const auto& digest = files_.at(toolchain::find_utility(utility, toolchain_)).digest();
  plan.key_extras.push_back(fmt::format("{}={}", utility, digest.value_or(base::Sha256()).hex()));
  plan.steps.push_back(std::move(step));
  return with_command_digests(std::move(plan), files_.paths());
}

Plan LibraryPlanner::archive(const base::Strings& objects) const {
  Step step{.tool = Tool::ar,
            .arguments = {toolchain::find_utility("ar", toolchain_), "qcsD", "library"},
            .inputs = objects,
            .outputs = {"library"}};
  base::append(step.arguments, objects);
  return plan_of(std::move(step), "ar");
}

Plan LibraryPlanner::link_shared(const std::string& soname, const base::Strings& objects,
                                 const base::Strings& host_flags,
                                 const base::Strings& libraries) const {
  Step step{.tool = Tool::link,
            .arguments = {toolchain_.host_compiler.path, "-shared", "-o", in_scratch("library"),
                          "-Wl,-soname," + soname},
            .inputs = objects,
            .outputs = {"library"},
            .reads_source = true};
  base::append(step.arguments, host_flags);
  for (const auto& object : objects) {
    step.arguments.push_back(in_scratch(object));
  }
  for (const auto& folder : toolchain_.library_folders()) {
    step.arguments.push_back("-L" + folder);
  }
  for (const auto& name : libraries) {
    step.arguments.push_back("-l" + name);
  }
  base::append(step.arguments, {"-Wl,--as-needed", "-lm"});
  return plan_of(std::move(step), "ld");
}

Plan LibraryPlanner::strip(const std::string& library, bool shared) const {
  return plan_of(
      {.tool = Tool::strip,
       .arguments = {toolchain::find_utility("strip", toolchain_), "-D",
                     shared ? "--strip-unneeded" : "--strip-debug", "-o", "stripped", library},
       .inputs = {library},
       .outputs = {"stripped"}},
      "strip");
}

} // namespace cupack::compile
