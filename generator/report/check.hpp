#pragma once

#include "base/json.hpp"
#include "driver/devices.hpp"
#include "libcupack/loader/verdict.hpp"
#include "package/open_package.hpp"

// The verdicts of `cupack check`: what each module gets on each GPU.
namespace cupack::report {

/// One GPU, described or present, and what each module gets on it.
struct GpuCheck {
  target::Device device{};
  std::optional<driver::Gpu> gpu{}; ///< Set if it is present.
  std::map<std::string, loader::Verdict> verdicts{};

  bool ok() const;
};

/// Raises the oldest driver of each relocatable image to what the driver's linker demands, which is
/// read from the image itself. A manifest from cupack 1.0 gives only the major version.
void require_drivers_that_can_link(package::OpenPackage& opened);
/// The oldest driver that is new enough for everything in the package.
target::CudaVersion newest_driver_needed(const package::Manifest& manifest);

/// Fills in the verdicts: by loading each module if the GPU is present, else by the rules alone.
void check_modules(loader::Package& package, const std::set<std::string>& modules, GpuCheck& check);

std::string to_text(const GpuCheck& check, const package::Manifest& manifest);
base::Json to_json(const std::vector<GpuCheck>& checks, const package::Manifest& manifest);

} // namespace cupack::report
