#pragma once

#include "package/layout.hpp"
#include "package/manifest.hpp"
#include "target/grammar.hpp"

// Manifests of packages that were never compiled. Each file's contents are its own path.
namespace cupack::test {

/// A kernel whose parameters have those sizes and lie 8 bytes apart.
inline target::Kernel kernel(std::string name, const std::vector<std::uint64_t>& sizes = {}) {
  target::Kernel result{std::move(name)};
  for (const auto size : sizes) {
    result.parameters.push_back({8 * result.parameters.size(), size});
  }
  return result;
}

inline void add_file(package::Manifest& manifest, const std::string& path, std::string_view part) {
  manifest.files[path] = {base::Sha256::of(path), path.size(), false, std::string(part)};
}

/// Adds an image with those kernels to `module` for each of `targets`, such as "sm_80 compute_90".
inline void add_images(package::Manifest& manifest, const std::string& module,
                       std::string_view targets, const std::vector<target::Kernel>& kernels = {}) {
  for (const auto& target : target::parse_targets(targets)) {
    const auto path = package::image_path(manifest.name, target, module, "fatbin");
    add_file(manifest, path, target.name());
    manifest.modules[module].images.push_back(
        {.target = target, .path = path, .min_driver = {13, 0}, .kernels = kernels});
  }
}

/// Adds a static module that defines and exports `symbols`.
inline package::Library& add_library(package::Manifest& manifest, const std::string& module,
                                     const base::Strings& symbols = {}) {
  const auto path = "lib/lib" + module + ".a";
  add_file(manifest, path, package::host_part);
  manifest.host = package::Host{.arch = "x86_64", .libc = "unknown", .libdir = "lib"};
  manifest.modules[module].kind = package::ModuleKind::static_library;
  return manifest.modules[module].library.emplace(
      package::Library{.path = path, .exports = symbols, .symbols = symbols});
}

/// demo 1.0, with one module "m".
inline package::Manifest demo(std::string_view targets = "sm_80 sm_90",
                              const std::vector<target::Kernel>& kernels = {}) {
  package::Manifest manifest{.name = "demo", .version = "1.0"};
  add_images(manifest, "m", targets, kernels);
  return manifest;
}

} // namespace cupack::test
