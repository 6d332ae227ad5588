#pragma once

#include "base/reporter.hpp"
#include "target/grammar.hpp"
#include "toolchain/toolchain.hpp"

namespace cupack::toolchain {

struct TargetChoice {
  target::Targets targets{};
  std::string chosen_by{}; ///< "--targets", "the recipe", "the GPUs present", ...
  bool asked_gpus = false; ///< If so, the variables that hide GPUs count.
};

/// Takes the first of: `flag` (--targets), CUPACK_TARGETS, the recipe, the rest of
/// target_variables(), the GPUs present, all-major. A list that "native?" leaves empty is passed
/// over. If `toolchain` is null, returns just the targets that are named without '?', unchecked.
TargetChoice choose_targets(const std::optional<std::string>& flag,
                            const std::optional<target::Request>& recipe,
                            const Toolchain* toolchain, base::Reporter& reporter);
const base::Strings& target_variables();

/// A usage Error that says why the toolkit lacks `target`, and what would have it.
base::Error unsupported(const target::Target& target, const Toolchain& toolchain);

} // namespace cupack::toolchain
