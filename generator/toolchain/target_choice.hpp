#pragma once

#include "base/reporter.hpp"
#include "target/grammar.hpp"
#include "toolchain/toolchain.hpp"

namespace cupack::toolchain {

struct TargetChoice {
  target::Targets targets{};
  std::string chosen_by{}; ///< "--targets", "the recipe", "the GPUs present", ...
  bool asked_gpus = false;
};

/// From the first of: the flag, CUPACK_TARGETS, the recipe, the other variables, the GPUs present,
/// all-major. With no toolchain only named targets count, and none is refused.
TargetChoice choose_targets(const std::optional<std::string>& flag,
                            const std::optional<target::Request>& recipe,
                            const Toolchain* toolchain, base::Reporter& reporter);
const base::Strings& target_variables();

/// A usage Error that says why the toolkit lacks `target`, and what would have it.
base::Error unsupported(const target::Target& target, const Toolchain& toolchain);

} // namespace cupack::toolchain
