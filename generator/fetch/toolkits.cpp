#include "fetch/toolkits.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "fetch/index.hpp"
#include "fetch/toolkit_release.hpp"
#include "package/limits.hpp"
#include "toolchain/search.hpp"

#include <algorithm>

namespace cupack::fetch {
namespace {

/// In a toolkit's folder: its components, one to a line.
constexpr std::string_view components_file = ".cupack-components";

std::string read_metadata(const PinnedFile& wheel, PackageIndex& index, Downloader& downloader) {
  const base::TempFolder scratch;
  const auto files = downloader.download(index.locate({wheel}, toolkit_pin_name), scratch.path());
  const auto top = unpack_download(files[0], wheel.name, scratch.path() / "contents");
  for (const auto& name : base::list_folder(top)) {
    if (name.ends_with(".dist-info")) {
      return base::read_file(top / name / "METADATA", package::max_listing_bytes);
    }
  }
  throw base::failure(base::quote(wheel.name) + " has no metadata", "take another release");
}

/// The wheels share a folder, nvidia/cu13 for CUDA 13, that is laid out as a toolkit is.
base::Path find_root(const base::Path& wheels) {
  for (const auto& name : base::list_folder(wheels / "nvidia")) {
    if (auto root = wheels / "nvidia" / name; base::is_file(root / "bin/nvcc")) {
      if (!base::is_program(root / "bin/nvcc")) {
        throw base::failure("programs cannot run from " + base::quote(data_folder("").native()),
                            "name a folder that is not mounted noexec in CUPACK_DATA_DIR");
      }
      return root;
    }
  }
  throw base::failure("its wheels hold no nvcc", "take another release");
}

/// A wheel can hold no link. nvcc looks in lib64, Meson in targets, and the linker for libNAME.so.
void add_toolkit_links(const base::Path& root) {
  const auto link = [](const base::Path& target, const base::Path& path) {
    if (!std::filesystem::exists(std::filesystem::symlink_status(path))) {
      std::filesystem::create_symlink(target, path);
    }
  };
  link("lib", root / "lib64");
  const auto target =
      root / "targets" / (this_machine() == "aarch64" ? "sbsa-linux" : "x86_64-linux");
  base::make_folders(target);
  link("../../include", target / "include");
  link("../../lib", target / "lib");
  for (const auto& name : base::list_folder(root / "lib")) {
    if (const auto ending = name.find(".so."); ending != std::string::npos) {
      link(name, root / "lib" / name.substr(0, ending + 3));
    }
  }
}

base::Path fill_toolkit(const ToolkitPin& pin, const base::Path& scratch, Downloader& downloader) {
  const auto& wheels = files_for_this_machine(pin.files);
  const auto downloads = PackageIndex(downloader).locate(wheels, toolkit_pin_name);
  downloader.reporter().note(fmt::format(
      "fetching CUDA {} from NVIDIA's wheels; to use it is to accept NVIDIA's licence, {}",
      pin.version, toolkit_licence_url));
  const auto files = downloader.download(downloads, scratch);
  const base::Path toolkit = scratch / "toolkit";
  for (std::size_t i = 0; i < files.size(); ++i) {
    downloader.reporter().status("unpacking " + wheels[i].name);
    unpack_download(files[i], wheels[i].name, scratch / "wheels", {.allow_links = false});
  }
  base::rename_path(find_root(scratch / "wheels"), toolkit);
  // What is left has the licences.
  base::rename_path(scratch / "wheels", toolkit / "wheels");
  add_toolkit_links(toolkit);
  base::write_file(toolkit / components_file, base::join(pin.components, "\n"));
  return toolkit;
}

} // namespace

bool still_pins(const ToolkitPin& pin, const recipe::Toolkit& wanted) {
  return Wanted{wanted.version.value(), true}.matches(pin.version) &&
         pin.components == wanted.components;
}

ToolkitPin pin_toolkit(const recipe::Toolkit& wanted, Downloader& downloader) {
  PackageIndex index(downloader);
  const std::string project = "cuda-toolkit";
  const Wanted releases{wanted.version.value(), true};
  for (auto left = index.files_of(project);;) {
    const auto version = version_of(files_of_newest(project, releases, left).front());
    const auto table = files_for_this_machine(index.pin({{project, {version}}})).front();
    const ToolkitRelease release(read_metadata(table, index, downloader));
    try {
      return {version, wanted.components, index.pin(release.projects_for(wanted.components))};
    } catch (const Unavailable& error) {
      std::erase_if(left,
                    [&](const auto& file) { return file.yanked || version_of(file) == version; });
      if (std::none_of(left.begin(), left.end(),
                       [&](const auto& file) { return releases.matches(version_of(file)); })) {
        throw base::failure(error.message(), "take another release; " + newest_versions(left));
      }
      downloader.reporter().warning(
          fmt::format("passing over CUDA {}: {}", version, error.message()));
    }
  }
}

base::Path provide_toolkit(const ToolkitPin& pin, Recheck recheck, Downloader& downloader) {
  base::Sha256Hasher digests;
  for (const auto& file : files_for_this_machine(pin.files)) {
    digests.field(file.sha256.view());
  }
  auto folder = data_folder(base::toolkits_folder) /
                fmt::format("{}-{}", pin.version, digests.finish().hex().substr(0, 32));
  provide_folder(
      folder, recheck,
      [&](const base::Path& scratch) { return fill_toolkit(pin, scratch, downloader); },
      downloader.reporter());
  return folder;
}

std::vector<InstalledToolkit> installed_toolkits() {
  std::vector<InstalledToolkit> toolkits;
  for (const auto& [folder, version] : toolchain::fetched_toolkits()) {
    const auto text = base::read_file_if_present(folder / components_file).value_or("");
    const auto components = base::split(text, "\n");
    toolkits.push_back({folder, version, {components.begin(), components.end()}});
  }
  return toolkits;
}

std::vector<InstalledToolkit> remove_toolkits(const std::string& version) {
  auto toolkits = installed_toolkits();
  std::erase_if(toolkits, [&](const InstalledToolkit& toolkit) {
    return !Wanted{version, true}.matches(toolkit.version) &&
           toolkit.folder.filename() != base::Path(version).filename();
  });
  if (toolkits.empty()) {
    throw base::failure(fmt::format("cupack has installed no toolkit {}", base::quote(version)),
                        "'cupack toolkit list' shows those that it has");
  }
  for (const auto& toolkit : toolkits) {
    remove_folder(toolkit.folder);
  }
  return toolkits;
}

} // namespace cupack::fetch
