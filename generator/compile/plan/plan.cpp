#include "compile/plan/plan.hpp"

#include "base/format.hpp"

#include <algorithm>

namespace cupack::compile {

std::string in_scratch(std::string_view name) {
  return fmt::format("{}/{}", scratch_placeholder, name);
}

bool Step::preprocesses() const {
  return tool == Tool::preprocess || tool == Tool::host || (tool == Tool::nvcc && reads_source);
}

bool Plan::only_links() const {
  return std::none_of(steps.begin(), steps.end(), [](const Step& step) {
    return step.reads_source && step.tool != Tool::link;
  });
}

Plan with_command_digests(Plan plan, const PathMap& paths) {
  // Change this whenever the same key would come to stand for other bytes.
  constexpr std::string_view key_format = "cupack step 2";
  for (auto& step : plan.steps) {
    auto command = paths.flags_to_portable(step.arguments);
    command.front().clear(); // The program counts by its digest, which is among the extras.
    base::append(command, paths.flags_to_portable(step.response_file));
    base::Sha256Hasher hasher;
    hasher.field(key_format).field(name_of(step.tool)).fields(command).fields(step.outputs);
    step.command_digest = hasher.fields(plan.key_extras).finish();
  }
  return plan;
}

} // namespace cupack::compile
