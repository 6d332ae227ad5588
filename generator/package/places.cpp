#include "package/places.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "package/kernel_details.hpp"
#include "package/layout.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace cupack::package {
namespace {

bool is_library(std::string_view path, const std::string& libdir) {
  const auto slash = path.rfind('/');
  const auto name = path.substr(slash + 1);
  return path.substr(0, slash) == libdir &&
         (name.ends_with(".a") || name.ends_with(".so") || base::contains(name, ".so."));
}

bool has_long_component(std::string_view path) {
  constexpr std::size_t longest_name = 255;
  if (path.size() > longest_name) {
    for (const auto component : base::split(path, "/")) {
      if (component.size() > longest_name) {
        return true;
      }
    }
  }
  return false;
}

base::Error bad_path_error(std::string_view path, std::string_view complaint) {
  return base::untrusted(fmt::format("the manifest lists {}, {}", base::quote(path), complaint),
                         "cupack does not write such packages; do not use this one");
}

void check_not_a_folder(const Manifest& manifest, const std::string& path) {
  const std::string folder = path + '/';
  const auto below = manifest.files.lower_bound(folder);
  if (below != manifest.files.end() && below->first.starts_with(folder)) {
    throw bad_path_error(below->first, "whose folder is a file");
  }
}

} // namespace

bool is_valid_libdir(std::string_view libdir) {
  return is_valid_path(libdir) && libdir.starts_with("lib");
}

std::string pkg_config_path(const Manifest& manifest) {
  return pkg_config_path(manifest.name,
                         manifest.host ? std::optional(manifest.host->libdir) : std::nullopt);
}

std::string launchers_path(std::string_view name) { return include_folder(name) + "/kernels.hpp"; }

bool is_generated(const Manifest& manifest, std::string_view path) {
  const auto& name = manifest.name;
  return path == inputs_lock_path(name) || path == config_header_path(name) ||
         path == launchers_path(name) || path == pkg_config_path(manifest) ||
         path == kernel_details_path(name) || path == library_kernels_path(name);
}

void check_places(const Manifest& manifest) {
  const std::string own = own_folder(manifest.name) + '/';
  const std::string headers = include_folder(manifest.name) + '/';
  const auto libdir = manifest.host ? std::optional(manifest.host->libdir) : std::nullopt;
  if (libdir && !is_valid_libdir(*libdir)) {
    throw bad_path_error(*libdir, "which is no folder for libraries");
  }
  const std::string pkg_config = pkg_config_path(manifest);
  for (const auto& [path, file] : manifest.files) {
    if (!path.starts_with(own) && !path.starts_with(headers) && path != pkg_config &&
        !(libdir && is_library(path, *libdir))) {
      throw bad_path_error(path, "which is outside the package's own places");
    }
    if (has_long_component(path) || base::contains(path, scratch_mark)) {
      throw bad_path_error(path, "whose name is too long or reserved");
    }
    check_not_a_folder(manifest, path);
  }
  for (const auto& reserved : {manifest_path(manifest.name), signature_path(manifest.name)}) {
    if (manifest.files.contains(reserved)) {
      throw bad_path_error(reserved, "which it cannot hold a digest of");
    }
    check_not_a_folder(manifest, reserved);
  }
}

} // namespace cupack::package
