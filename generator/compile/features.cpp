#include "compile/features.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "toolchain/host.hpp"

namespace cupack::compile {
namespace {

target::CudaVersion toolkit_version(const Project& project, base::Reporter& reporter) {
  if (const auto text = base::variable(cudarc_variable)) {
    const auto number = base::parse_unsigned(base::trim(*text));
    if (!number || *number < 10'000 || *number > 99'999) {
      throw base::usage_error(fmt::format("{} is {}", cudarc_variable, base::quote(*text)),
                              "write 13020 for CUDA 13.2, or 12080 for 12.8");
    }
    return target::CudaVersion::from_number(static_cast<int>(*number));
  }
  if (project.toolchain) {
    return project.toolchain->version();
  }
  reporter.note(
      fmt::format("with no toolkit, features assume the newest CUDA version; {} names another",
                  cudarc_variable));
  return {99, 99};
}

} // namespace

base::Error unknown_name(std::string_view option, std::string_view noun, const std::string& name,
                         const base::Strings& known) {
  auto hint = base::did_you_mean(name, known);
  if (hint.empty()) {
    hint = "the recipe has " + (known.empty() ? "none" : base::join(known, ", ").substr(0, 500));
  }
  return base::usage_error(fmt::format("{}: there is no {} {}", option, noun, base::quote(name)),
                           hint);
}

std::map<std::string, bool> decide_features(const Project& project, const Options& options,
                                            base::Reporter& reporter) {
  const auto& targets = project.targets.targets;
  const auto oldest = targets.empty() ? target::Capability{99, 9} : targets.begin()->capability;
  std::optional<target::CudaVersion> toolkit;
  auto features = options.features;
  base::Strings known;
  for (const auto& [name, feature] : project.recipe.features) {
    known.push_back(name);
    if (features.contains(name)) {
      continue;
    }
    if (feature.toolkit && !toolkit) {
      toolkit = toolkit_version(project, reporter);
    }
    const auto* toolchain = project.toolchain ? &*project.toolchain : nullptr;
    features[name] = feature.value && (!feature.toolkit || feature.toolkit->holds(*toolkit)) &&
                     (!feature.oldest_target || feature.oldest_target->holds(oldest)) &&
                     (!feature.library || toolchain::has_library(*feature.library, toolchain));
  }
  for (const auto& given : options.features) {
    if (!base::contains(known, given.first)) {
      throw unknown_name("--feature", "feature", given.first, known);
    }
  }
  return features;
}

} // namespace cupack::compile
