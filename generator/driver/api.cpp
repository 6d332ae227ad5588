#include "driver/api.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

#include <dlfcn.h>
#include <memory>
#include <sys/stat.h>

namespace cupack::driver {
namespace {

// Never plain libcuda.so: that name belongs to the toolkit's link-time stub.
constexpr const char* library_name = "libcuda.so.1";

template <class Function>
bool find(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(::dlsym(library, name));
  return function != nullptr;
}

std::string file_of(const Api& table) {
  Dl_info info{};
  const bool known = ::dladdr(reinterpret_cast<void*>(table.init), &info) != 0;
  return known && info.dli_fname != nullptr ? info.dli_fname : library_name;
}

void find_functions(void* library, Api& table) {
  const auto need = [&](const char* name, auto& function) {
    if (!find(library, name, function)) {
      throw Unavailable(Result::not_initialized, fmt::format("{} has no {}", library_name, name),
                        "update the NVIDIA driver");
    }
  };
  need("cuInit", table.init);
  need("cuDriverGetVersion", table.driver_version);
  need("cuGetErrorName", table.error_name);
  need("cuDeviceGetCount", table.device_count);
  need("cuDeviceGetName", table.device_name);
  need("cuDeviceGetAttribute", table.device_attribute);
  need("cuDeviceTotalMem_v2", table.device_memory);
  need("cuDevicePrimaryCtxRetain", table.primary_retain);
  if (!find(library, "cuDevicePrimaryCtxRelease_v2", table.primary_release)) {
    need("cuDevicePrimaryCtxRelease", table.primary_release);
  }
  need("cuCtxGetDevice", table.context_device);
  need("cuCtxPushCurrent_v2", table.context_push);
  need("cuCtxPopCurrent_v2", table.context_pop);
  need("cuLinkCreate_v2", table.link_create);
  need("cuLinkAddData_v2", table.link_add);
  need("cuLinkComplete", table.link_complete);
  need("cuLinkDestroy", table.link_destroy);
  need("cuLaunchKernel", table.launch);
  if (find(library, "cuLibraryLoadData", table.library_load)) {
    need("cuLibraryUnload", table.library_unload);
    need("cuLibraryGetModule", table.library_module);
    need("cuLibraryGetKernel", table.library_kernel);
  }
}

std::string describe_with(const Api& table, Result result) {
  const char* name = nullptr;
  const bool named = table.error_name(result, &name) == Result::success && name != nullptr;
  return fmt::format("{} ({})", named ? name : "CUDA error", static_cast<int>(result));
}

Unavailable cannot_start(const Api& table, Result result) {
  const auto file = base::quote(file_of(table));
  if (result == Result::stub_library) {
    return {result, fmt::format("{} is the CUDA toolkit's stub library, not a driver", file),
            "take its folder out of LD_LIBRARY_PATH and of the program's run path; the stub is "
            "only for linking"};
  }
  const char* hint = "see whether nvidia-smi works";
  if (result == Result::system_driver_mismatch) {
    hint = "this library and the kernel module are of different versions: reboot after an update";
  } else if (result == Result::compat_not_supported) {
    hint = "this GPU cannot use the forward-compatibility driver: take its compat folder off the "
           "library path";
  }
  return {result, fmt::format("the driver {} cannot start: {}", file, describe_with(table, result)),
          hint};
}

std::unique_ptr<Api> open_driver() {
  // Never closed: the driver starts threads, and cannot be unloaded safely.
  void* library = ::dlopen(library_name, RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    throw Unavailable(Result::not_initialized, fmt::format("no NVIDIA driver: {}", ::dlerror()),
                      "install the driver; in a container, pass the GPU through (--gpus all)");
  }
  auto table = std::make_unique<Api>();
  find_functions(library, *table);
  const Result started = table->init(0);
  if (started != Result::success && started != Result::no_device) {
    throw cannot_start(*table, started);
  }
  int version = 0;
  if (const Result result = table->driver_version(&version); result != Result::success) {
    throw cannot_start(*table, result);
  }
  table->version = target::CudaVersion::from_number(version);
  struct stat status {};
  ::stat(file_of(*table).c_str(), &status);
  table->identity = fmt::format("{} {} {}", version, status.st_size, status.st_mtime);
  return table;
}

} // namespace

const Api& api() {
  // Never destroyed, so that a package may be closed while the program exits.
  static const Api* const table = open_driver().release();
  return *table;
}

std::string describe(Result result) { return describe_with(api(), result); }

std::string remedy_for(Result result) {
  return result == Result::out_of_memory ? "free some GPU memory and try again" : "";
}

void check(Result result, std::string_view action) {
  if (result != Result::success) {
    throw Error(result, fmt::format("cannot {}: {}", action, describe(result)), remedy_for(result));
  }
}

} // namespace cupack::driver
