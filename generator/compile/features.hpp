#pragma once

#include "compile/project.hpp"

namespace cupack::compile {

/// Overrides the toolkit version that features see, as the cudarc crate spells it: 13020 is 13.2.
constexpr const char* cudarc_variable = "CUDARC_CUDA_VERSION";

/// Needs the project's recipe, toolchain and targets.
std::map<std::string, bool> decide_features(const Project& project, const Options& options,
                                            base::Reporter& reporter);

/// A usage Error for a name given to `option` that the recipe does not have.
base::Error unknown_name(std::string_view option, std::string_view noun, const std::string& name,
                         const base::Strings& known);

} // namespace cupack::compile
