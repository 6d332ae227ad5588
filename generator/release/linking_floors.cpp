#include "release/linking_floors.hpp"

#include "image_info/device_code.hpp"

#include <algorithm>

namespace cupack::release {
namespace {

bool may_understate(const package::Module& module, const package::Image& image) {
  return module.kind == package::ModuleKind::relocatable && !image.target.is_ptx() &&
         image.min_driver.minor == 0;
}

std::optional<target::CudaVersion> toolkit_in(const std::string& bytes,
                                              const target::Target& target) {
  try {
    for (const auto& entry : image_info::read_device_code(bytes)) {
      if (entry.target == target && entry.toolkit) {
        return entry.toolkit;
      }
    }
  } catch (const base::Error&) {
    // The bytes are the ones that were signed, in a form that this release does not know.
  }
  return std::nullopt;
}

std::optional<target::CudaVersion> toolkit_of(const package::OpenPackage& opened,
                                              const package::Image& image) {
  if (opened.has(image.path)) {
    return toolkit_in(opened.read(image.path), image.target);
  }
  // Only cupack 1.0 names a toolkit and no processor. An image of another major version is a
  // prebuilt one.
  const auto& manifest = opened.manifest();
  const auto toolkit = target::CudaVersion::parse(manifest.toolkit.value_or(""));
  return toolkit && !manifest.compiled_for && toolkit->major == image.min_driver.major
             ? toolkit
             : std::nullopt;
}

} // namespace

bool may_understate_floors(const package::Manifest& manifest) {
  for (const auto& entry : manifest.modules) {
    for (const auto& image : entry.second.images) {
      if (may_understate(entry.second, image)) {
        return true;
      }
    }
  }
  return false;
}

void raise_linking_floors(package::OpenPackage& opened) {
  for (auto& entry : opened.head.manifest.modules) {
    for (auto& image : entry.second.images) {
      if (const auto toolkit =
              may_understate(entry.second, image) ? toolkit_of(opened, image) : std::nullopt) {
        image.min_driver = std::max(image.min_driver, target::min_driver_for_linking(*toolkit));
      }
    }
  }
}

} // namespace cupack::release
