#pragma once

#include "fetch/downloader.hpp"
#include "fetch/pins.hpp"
#include "fetch/unpacked.hpp"
#include "recipe/outside.hpp"

// CUDA toolkits from NVIDIA's wheels.
namespace cupack::fetch {

constexpr std::string_view toolkit_licence_url = "https://docs.nvidia.com/cuda/eula/";

/// Whether `pin` is of a release that `wanted.version` stands for, with the same components.
bool still_pins(const ToolkitPin& pin, const recipe::Toolkit& wanted);
/// The newest such release of which the index has every part.
ToolkitPin pin_toolkit(const recipe::Toolkit& wanted, Downloader& downloader);

/// Returns the toolkit's folder, which is fetched unless it is there.
base::Path provide_toolkit(const ToolkitPin& pin, Recheck recheck, Downloader& downloader);

struct InstalledToolkit {
  base::Path folder{};
  std::string version{};
  base::Strings components{};
};

/// Newest first.
std::vector<InstalledToolkit> installed_toolkits();
/// Removes those that a version stands for, or the one with that folder's name. None is an Error.
std::vector<InstalledToolkit> remove_toolkits(const std::string& version);

} // namespace cupack::fetch
