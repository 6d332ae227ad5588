#pragma once

#include "target/version.hpp"

#include <cstdint>
#include <string>
#include <vector>

// The GPUs as the driver library sees them: numbered and filtered by CUDA_VISIBLE_DEVICES.
namespace cupack::driver {

struct Gpu {
  int index = 0;
  std::string name{};
  target::Capability capability{};
  std::uint64_t memory_bytes = 0;
};

struct Devices {
  target::CudaVersion cuda{}; ///< The newest that the driver supports.
  std::vector<Gpu> gpus{};    ///< Empty if the driver works but finds none.
};

/// Asks libcuda.so.1, or throws a base::Error that says why it cannot.
Devices query_devices();
/// An index that does not exist is an Error.
target::Capability capability_of(int index);

} // namespace cupack::driver
