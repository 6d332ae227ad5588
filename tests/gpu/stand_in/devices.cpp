// Devices, contexts and memory.
#include "stand_in.hpp"

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <unistd.h>

namespace stand_in {
namespace {

struct Context {
  int device = 0;
};

std::atomic<pid_t> initialized_in = 0;
std::array<Context, 8> primaries{{{0}, {1}, {2}, {3}, {4}, {5}, {6}, {7}}};
thread_local std::array<Context*, 16> stack{};
thread_local std::size_t depth = 0;

/// The driver does not survive a fork.
bool initialized() { return initialized_in == ::getpid(); }

std::vector<int> all_gpus() {
  const std::string list = setting("FAKE_CUDA_GPUS", "9.0");
  std::vector<int> numbers;
  int major = 0;
  int minor = 0;
  int used = 0;
  for (const char* at = list.c_str(); std::sscanf(at, "%d.%d%n", &major, &minor, &used) == 2;) {
    numbers.push_back(major * 10 + minor);
    at += used + (at[used] == ',' ? 1 : 0);
  }
  return numbers;
}

std::vector<int> gpus() {
  auto all = all_gpus();
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) {
    return all;
  }
  std::vector<int> visible;
  std::istringstream list(setting("CUDA_VISIBLE_DEVICES"));
  for (std::size_t index = 0; list >> index && index < all.size(); list.ignore()) {
    visible.push_back(all[index]);
  }
  return visible;
}

int examine(int device) {
  if (!initialized()) {
    return not_initialized;
  }
  return device >= 0 && device < static_cast<int>(gpus().size()) ? success : invalid_device;
}

} // namespace

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

void record(const std::string& line) {
  if (std::FILE* file = std::fopen(setting("FAKE_CUDA_LOG").c_str(), "ae")) {
    std::fprintf(file, "%s\n", line.c_str());
    std::fclose(file);
  }
}

int driver_version() { return std::stoi(setting("FAKE_CUDA_VERSION", "13000")); }
int current_device() { return depth == 0 ? -1 : stack.at(depth - 1)->device; }
int capability(int device) { return gpus().at(device); }

extern "C" {

int cuInit(unsigned /*flags*/) {
  if (initialized_in != 0 && !initialized()) {
    return not_initialized;
  }
  const int error = std::stoi(setting("FAKE_CUDA_INIT_ERROR", gpus().empty() ? "100" : "0"));
  initialized_in = error == success ? ::getpid() : 0;
  return error;
}

int cuDriverGetVersion(int* version) {
  *version = driver_version();
  return success;
}

int cuGetErrorName(int result, const char** name) {
  constexpr std::array<std::pair<int, const char*>, 10> names{
      {{1, "CUDA_ERROR_INVALID_VALUE"},
       {2, "CUDA_ERROR_OUT_OF_MEMORY"},
       {3, "CUDA_ERROR_NOT_INITIALIZED"},
       {200, "CUDA_ERROR_INVALID_IMAGE"},
       {209, "CUDA_ERROR_NO_BINARY_FOR_GPU"},
       {218, "CUDA_ERROR_INVALID_PTX"},
       {222, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"},
       {300, "CUDA_ERROR_INVALID_SOURCE"},
       {500, "CUDA_ERROR_NOT_FOUND"},
       {803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"}}};
  *name = nullptr;
  for (const auto& entry : names) {
    *name = entry.first == result ? entry.second : *name;
  }
  return *name != nullptr ? success : invalid_value;
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(gpus().size());
  return initialized() ? success : not_initialized;
}

int cuDeviceGet(int* device, int index) {
  *device = index;
  return examine(index);
}

int cuDeviceGetName(char* name, int size, int device) {
  std::snprintf(name, size, "Stand-in GPU %d", device);
  return examine(device);
}

int cuDeviceGetAttribute(int* value, int attribute, int device) {
  if (const int error = examine(device)) {
    return error;
  }
  *value = attribute == 75 ? capability(device) / 10 : capability(device) % 10;
  return attribute == 75 || attribute == 76 ? success : invalid_value;
}

int cuDeviceTotalMem_v2(std::size_t* bytes, int device) {
  *bytes = std::size_t{16} << 30;
  return examine(device);
}

int cuDevicePrimaryCtxRetain(Context** context, int device) {
  if (const int error = examine(device)) {
    return error;
  }
  record("retain " + std::to_string(device));
  *context = &primaries.at(device);
  return success;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  record("release " + std::to_string(device));
  return examine(device);
}

int cuCtxPushCurrent_v2(Context* context) {
  stack.at(depth++) = context;
  return success;
}

int cuCtxPopCurrent_v2(Context** context) {
  if (depth == 0) {
    return invalid_context;
  }
  --depth;
  if (context != nullptr) {
    *context = stack.at(depth);
  }
  return success;
}

int cuCtxSetCurrent(Context* context) {
  cuCtxPopCurrent_v2(nullptr);
  return context == nullptr ? success : cuCtxPushCurrent_v2(context);
}

int cuCtxGetCurrent(Context** context) {
  *context = depth == 0 ? nullptr : stack.at(depth - 1);
  return success;
}

int cuCtxGetDevice(int* device) {
  *device = current_device();
  return *device >= 0 ? success : invalid_context;
}

int cuMemAlloc_v2(void** memory, std::size_t size) {
  *memory = std::calloc(size, 1);
  return success;
}

int cuMemFree_v2(void* memory) {
  std::free(memory);
  return success;
}

int cuMemcpyHtoD_v2(void* to, const void* from, std::size_t size) {
  std::memcpy(to, from, size);
  return success;
}

int cuMemcpyDtoH_v2(void* to, const void* from, std::size_t size) {
  return cuMemcpyHtoD_v2(to, from, size);
}
}

} // namespace stand_in
