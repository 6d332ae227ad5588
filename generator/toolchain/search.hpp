#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace cupack::toolchain {

/// A program, and why it was chosen.
struct Choice {
  base::Path path{};
  std::string chosen_by{};     ///< "--nvcc", "CUDA_HOME", "PATH", ...
  base::Strings passed_over{}; ///< A sentence for each other candidate.
};

/// By the flag, the variables in nvcc_variables(), PATH, and then the folders called cuda or cuda-*
/// within those of roots_variable, newest first. A flag or CUPACK_NVCC that names no compiler is a
/// usage Error.
std::optional<Choice> find_nvcc(const std::optional<std::string>& flag);
/// Where toolkits are installed, with colons between; by default /usr/local and /opt.
constexpr const char* roots_variable = "CUPACK_CUDA_ROOTS";
const base::Strings& nvcc_variables();

/// By the flag, NVCC_CCBIN, or -ccbin in nvcc's flag variables. Nothing leaves it to nvcc.
std::optional<Choice> find_host_compiler(const std::optional<std::string>& flag);

/// As base::find_program, but passing over ccache and its like when they pose as the compiler.
std::optional<base::Path> find_compiler(const std::string& name,
                                        const std::optional<std::string>& search_path);

} // namespace cupack::toolchain
