#include "compile/reproduce.hpp"

#include "base/format.hpp"
#include "compile/build.hpp"
#include "package/layout.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

package::InputsLock recorded_inputs(const package::OpenPackage& original) {
  const auto& manifest = original.manifest();
  const auto path = package::inputs_lock_path(manifest.name);
  if (!manifest.files.contains(path)) {
    throw base::failure(manifest.stem() + " has no inputs.lock, so nothing says how it was built");
  }
  return package::read_inputs_lock(original.read(path));
}

/// A prebuilt file is in the package as it was given, though perhaps in a part that is not here.
std::map<std::string, base::Path> prebuilt_files(const package::OpenPackage& original) {
  std::map<std::string, base::Path> files;
  for (const auto& [name, module] : original.manifest().modules) {
    base::Strings paths;
    for (const auto& image : module.images) {
      paths.push_back(image.path);
    }
    if (module.library) {
      paths.push_back(module.library->path);
    }
    const auto here = std::find_if(paths.begin(), paths.end(),
                                   [&](const std::string& path) { return original.has(path); });
    if (here != paths.end()) {
      files[name] = base::real_path(original.root / *here);
    }
  }
  return files;
}

OutputOptions output_options_of(const report::BuildDescription& original, EngineKind engine) {
  const auto& manifest = original.manifest;
  const auto has_library_in_dev = [&](const auto& module) {
    const auto& library = module.second.library;
    return library && manifest.files.at(library->path).part == package::dev_part;
  };
  return {.variant = manifest.variant,
          .libdir = manifest.host ? manifest.host->libdir : "lib",
          .strip = original.lock.settings.contains("strip"),
          .strict = true,
          .share_ptx = original.lock.settings.contains("share_ptx"),
          .engine = engine,
          .static_in_dev =
              std::any_of(manifest.modules.begin(), manifest.modules.end(), has_library_in_dev),
          .pc_prefix = manifest.pc_prefix};
}

} // namespace

report::Reproduction reproduce(const package::OpenPackage& original, Options options,
                               const PinnedFolders& pinned, base::Reporter& reporter) {
  const report::BuildDescription was{original.manifest(), recorded_inputs(original)};
  const auto& manifest = was.manifest;
  const base::TempFolder scratch;
  options.config.original = {manifest, was.lock, prebuilt_files(original)};
  options.config.package_version = manifest.version;
  options.config.features = manifest.features;
  if (!was.lock.targets.empty()) {
    options.config.targets = base::join(target::names(was.lock.targets), ",");
  }
  options.output = output_options_of(was, options.output.engine);
  options.run.cache = scratch.path() / "cache";
  if (options.run.tree.empty()) {
    options.run.tree = scratch.path() / "tree";
  } else if (base::real_path(options.run.tree) == base::real_path(original.root)) {
    throw base::usage_error("the rebuild would replace the package itself",
                            "give -o another folder");
  }
  const auto receipt = build(options, pinned, reporter);
  if (receipt.error) {
    throw receipt.error->within(fmt::format(
        "cannot rebuild {}{}", manifest.stem(),
        manifest.toolkit ? ", made with CUDA " + base::printable(*manifest.toolkit) : ""));
  }
  const auto read = [&](const std::string& path) {
    return base::read_file(options.run.tree / path);
  };
  return report::compare_builds(
      was, {package::read_manifest(read(package::manifest_path(manifest.name))),
            package::read_inputs_lock(read(package::inputs_lock_path(manifest.name)))});
}

} // namespace cupack::compile
