#include "compile/config/features.hpp"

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
  if (project.toolchain() != nullptr) {
    return project.toolchain()->version();
  }
  reporter.note(
      fmt::format("with no toolkit, features assume the newest CUDA version; {} names another",
                  cudarc_variable));
  return {99, 99};
}

} // namespace

std::map<std::string, bool> decide_features(const Project& project, const ConfigOptions& options,
                                            base::Reporter& reporter) {
  const auto& targets = project.targets.targets;
  const auto oldest = targets.empty() ? target::Capability{99, 9} : targets.begin()->capability;
  std::optional<target::CudaVersion> toolkit;
  auto features = options.features;
  for (const auto& [name, feature] : project.recipe.features) {
    if (features.contains(name)) {
      continue;
    }
    if (feature.toolkit && !toolkit) {
      toolkit = toolkit_version(project, reporter);
    }
    features[name] =
        feature.value && (!feature.toolkit || feature.toolkit->holds(*toolkit)) &&
        (!feature.oldest_target || feature.oldest_target->holds(oldest)) &&
        (!feature.library || toolchain::has_library(*feature.library, project.toolchain()));
  }
  return features;
}

} // namespace cupack::compile
