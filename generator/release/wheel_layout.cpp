#include "release/wheel_layout.hpp"

#include "base/format.hpp"
#include "package/layout.hpp"
#include "package/tree.hpp"
#include "release/wheel_code.hpp"

namespace cupack::release {
namespace {

FilePlaces files_of_target_wheel(const base::Path& site, const package::Manifest& manifest,
                                 const target::Target& target, base::Reporter& reporter) {
  const auto folder = site / package::part_import_name(manifest.name, target);
  if (!base::is_folder(folder / package::own_folder(manifest.name))) {
    return {};
  }
  FilePlaces places;
  for (const auto& [path, file] : manifest.files) {
    if (file.part != target.name()) {
      continue;
    }
    if (!package::is_intact(folder, path, file)) {
      reporter.warning(fmt::format("{} is damaged or from another build, and counts as absent: "
                                   "install that target's wheel again",
                                   base::quote(folder.string())));
      return {};
    }
    places[path] = folder / path;
  }
  return places;
}

} // namespace

std::string last_component(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::optional<std::string> below(const std::string& folder, const std::string& path) {
  return path.starts_with(folder + '/') ? std::optional(path.substr(folder.size() + 1))
                                        : std::nullopt;
}

std::string place_in_base(const package::Manifest& manifest, const std::string& path) {
  const auto& part = manifest.files.at(path).part;
  if (part == package::python_part) {
    return below(package::python_folder(manifest.name), path).value_or(path);
  }
  // The static libraries move too: a tree that had only some of a part would count as damaged.
  return part == package::host_part ? last_component(path) : path;
}

std::optional<FilePlaces> find_installed_files(const base::Path& folder,
                                               const package::Manifest& manifest,
                                               base::Reporter& reporter) {
  if (!base::is_file(folder / opener_file)) {
    return std::nullopt;
  }
  FilePlaces places;
  for (const auto& file : manifest.files) {
    if (auto place = folder / place_in_base(manifest, file.first); base::is_file(place)) {
      places[file.first] = std::move(place);
    }
  }
  const auto site = base::real_path(folder).parent_path();
  for (const auto& part : manifest.parts()) {
    if (const auto target = target::Target::from_name(part)) {
      places.merge(files_of_target_wheel(site, manifest, *target, reporter));
    }
  }
  return places;
}

} // namespace cupack::release
