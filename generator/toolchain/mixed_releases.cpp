#include "toolchain/mixed_releases.hpp"

#include "base/format.hpp"

#include <array>

namespace cupack::toolchain {
namespace {

struct Symptom {
  std::string_view message;
  std::string_view cause;
};

constexpr std::array<Symptom, 3> symptoms{{
    {"fatal   : Unsupported .version", "cicc (nvidia-nvvm) is newer than ptxas (nvidia-cuda-nvcc)"},
    {"error: macro \"__cudaLaunch\"",
     "cicc (nvidia-nvvm) does not match the crt headers (nvidia-cuda-crt)"},
    {"CUDA compiler and CUDA toolkit headers are incompatible",
     "nvcc (nvidia-cuda-nvcc) does not match the runtime's headers that it found "
     "(nvidia-cuda-runtime, or another toolkit's on the include path)"},
}};

} // namespace

std::optional<base::Error> explain_mixed_releases(std::string_view diagnostics,
                                                  const Toolchain& toolchain) {
  for (const auto& [message, cause] : symptoms) {
    if (base::contains(diagnostics, message)) {
      return base::failure(fmt::format("the toolkit of {} mixes releases: {}",
                                       base::quote(toolchain.nvcc.path.native()), cause),
                           fmt::format("install every part from one release; with pip, "
                                       "'cuda-toolkit[nvcc,nvvm,crt,cudart,cccl]=={}.*'",
                                       toolchain.version().text()));
    }
  }
  return std::nullopt;
}

} // namespace cupack::toolchain
