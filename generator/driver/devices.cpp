#include "driver/devices.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "driver/api.hpp"

#include <array>

namespace cupack::driver {
namespace {

int gpu_count() {
  int count = 0;
  const Result result = api().device_count(&count);
  // A driver that found no GPU stays uninitialised.
  if (result == Result::no_device || result == Result::not_initialized) {
    return 0;
  }
  check(result, "count the GPUs");
  return count;
}

} // namespace

Gpu query_gpu(int index) {
  const int count = gpu_count();
  if (count == 0) {
    throw Error(Result::no_device, "the driver finds no GPU",
                "see whether nvidia-smi lists one, and check CUDA_VISIBLE_DEVICES");
  }
  if (index < 0 || index >= count) {
    throw Error(Result::invalid_device,
                fmt::format("there is no device {}: the driver finds {}", index,
                            base::count_of(count, "GPU")),
                "devices are numbered from 0; check CUDA_VISIBLE_DEVICES");
  }
  const Api& cuda = api();
  constexpr std::string_view action = "examine the GPU";
  int device = 0;
  check(cuda.device_get(&device, index), action);
  Gpu gpu{.index = index};
  std::array<char, 256> name{};
  check(cuda.device_name(name.data(), name.size() - 1, device), action);
  gpu.name = name.data();
  check(cuda.device_attribute(&gpu.capability.major, Attribute::capability_major, device), action);
  check(cuda.device_attribute(&gpu.capability.minor, Attribute::capability_minor, device), action);
  std::size_t memory = 0;
  check(cuda.device_memory(&memory, device), action);
  gpu.memory_bytes = memory;
  return gpu;
}

Devices query_devices() {
  Devices devices{.cuda = api().version};
  const int count = gpu_count();
  for (int index = 0; index < count; ++index) {
    devices.gpus.push_back(query_gpu(index));
  }
  return devices;
}

} // namespace cupack::driver
