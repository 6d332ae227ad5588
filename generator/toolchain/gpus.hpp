#pragma once

#include "base/files.hpp"
#include "base/text.hpp"
#include "target/version.hpp"

namespace cupack::toolchain {

/// A field that could not be read is empty; the GPU still counts.
struct Gpu {
  int index = 0;
  std::optional<std::string> name{};
  std::optional<target::Capability> capability{};
  std::optional<std::uint64_t> memory_bytes{};
};

/// What could be learnt of this machine's GPUs and driver.
struct GpuSurvey {
  std::vector<Gpu> gpus{};
  std::optional<std::string> driver_release{}; ///< "580.178.04"
  std::optional<target::CudaVersion> driver_cuda{};
  std::optional<std::string> source{}; ///< nvidia-smi's path, or "libcuda.so.1".
  base::Strings notes{};               ///< Why something is unknown or left out.
};

/// Lists this machine's GPUs with nvidia-smi, found on PATH or in `wsl_folder`, and falls back on
/// the driver library. Those that CUDA_VISIBLE_DEVICES hides are left out. A failure to find out is
/// not an Error: GpuSurvey::notes says why.
GpuSurvey survey_gpus(const base::Path& wsl_folder = "/usr/lib/wsl/lib");

} // namespace cupack::toolchain
