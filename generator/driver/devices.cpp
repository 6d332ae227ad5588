#include "driver/devices.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "driver/api.hpp"

#include <array>
#include <string_view>

namespace cupack::driver {
namespace {

constexpr std::string_view examine_action = "examine the GPU";

int gpu_count() {
  int count = 0;
  const Result result = api().device_count(&count);
  if (result == Result::no_device || (result == Result::not_initialized && !api().initialized)) {
    return 0;
  }
  check(result, "count the GPUs");
  return count;
}

Gpu query_gpu(int index) {
  Gpu gpu{.index = index, .capability = capability_of(index)};
  std::array<char, 256> name{};
  check(api().device_name(name.data(), name.size() - 1, index), examine_action);
  gpu.name = name.data();
  std::size_t memory = 0;
  check(api().device_memory(&memory, index), examine_action);
  gpu.memory_bytes = memory;
  return gpu;
}

} // namespace

target::Capability capability_of(int index) {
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
  target::Capability capability;
  check(api().device_attribute(&capability.major, Attribute::capability_major, index),
        examine_action);
  check(api().device_attribute(&capability.minor, Attribute::capability_minor, index),
        examine_action);
  return capability;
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
