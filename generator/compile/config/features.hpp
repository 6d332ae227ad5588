#pragma once

#include "compile/config/project.hpp"

namespace cupack::compile {

/// Overrides the toolkit version that features see, as the cudarc crate spells it: 13020 is 13.2.
constexpr const char* cudarc_variable = "CUDARC_CUDA_VERSION";

/// Whether each of the recipe's features is on: as --feature says, or else by its conditions.
std::map<std::string, bool> decide_features(const Project& project, const ConfigOptions& options,
                                            base::Reporter& reporter);

} // namespace cupack::compile
