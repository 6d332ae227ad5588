#pragma once

#include "target/version.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The GPUs, CUDA versions and drivers that NVIDIA has released. A new one is a row in releases.cpp.
namespace cupack::target {

/// The compute capabilities of the GPUs that exist, oldest first.
const std::vector<Capability>& known_capabilities();
/// The first CUDA version for that GPU, if the GPU is known.
std::optional<CudaVersion> first_cuda_for(Capability gpu);
/// Why no machine has that GPU with a driver for that CUDA version. Nothing if one may.
std::optional<std::string> why_impossible(Capability gpu, CudaVersion driver);

/// The last CUDA version that the tables cover.
CudaVersion newest_known_cuda();
/// Whether that version was released, or may be one day.
bool can_exist(CudaVersion version);

/// The newest CUDA version that a driver release such as "580.178.04" supports. Nothing for a
/// release that the table does not cover.
std::optional<CudaVersion> cuda_of_driver_release(std::string_view release);
/// Whether that is a driver release from after the table's end.
bool is_future_driver_release(std::string_view release);

} // namespace cupack::target
