#include "uses/requirements.hpp"

#include "base/error.hpp"
#include "base/fault_list.hpp"
#include "base/format.hpp"
#include "install/selection.hpp"

#include <algorithm>

namespace cupack::uses {
namespace {

using base::Strings;
using package::Manifest;

/// A kernel counts as an export too.
bool defines(const Manifest& manifest, const std::string& symbol) {
  for (const auto& entry : manifest.modules) {
    const auto& library = entry.second.library;
    if (library &&
        (base::contains(library->exports, symbol) || base::contains(library->symbols, symbol))) {
      return true;
    }
    for (const auto& image : entry.second.images) {
      if (std::any_of(image.kernels.begin(), image.kernels.end(),
                      [&](const target::Kernel& kernel) { return kernel.name == symbol; })) {
        return true;
      }
    }
  }
  return false;
}

void check_target(const UsedPackage& used, const target::Target& wanted, Strings& faults) {
  const auto& manifest = *used.manifest;
  const auto serving = install::modules_running_on(manifest, manifest.parts(), wanted);
  for (const auto& [name, module] : manifest.modules) {
    if (!package::has_device_code(module) || serving.contains(name)) {
      continue;
    }
    if (serving.empty()) {
      faults.push_back(
          fmt::format("{} has nothing that runs on {}", manifest.stem(), wanted.name()));
      return;
    }
    if (base::contains(used.use->modules, name)) {
      faults.push_back(fmt::format("the module {} of {} has nothing that runs on {}", name,
                                   manifest.stem(), wanted.name()));
    }
  }
}

void check_package(const UsedPackage& used, target::Targets targets, Strings& faults) {
  const auto& use = *used.use;
  const auto& manifest = *used.manifest;
  if (use.abi && *use.abi != manifest.abi) {
    faults.push_back(fmt::format("{} has abi {}, not {}", manifest.stem(), manifest.abi, *use.abi));
  }
  for (const auto& module : use.modules) {
    if (!manifest.modules.contains(module)) {
      faults.push_back(
          fmt::format("{} {} module {}", manifest.stem(),
                      manifest.absent_modules.contains(module) ? "was built without the" : "has no",
                      base::quote(module)));
    }
  }
  for (const auto& symbol : use.exports) {
    if (!defines(manifest, symbol)) {
      faults.push_back(fmt::format("{} does not export {}", manifest.stem(), base::quote(symbol)));
    }
  }
  targets.insert(use.targets.begin(), use.targets.end());
  for (const auto& wanted : targets) {
    check_target(used, wanted, faults);
  }
}

/// What a package brings to a link, each as a phrase such as "the symbol 'gemm'".
std::set<std::string> definitions(const Manifest& manifest) {
  static const Strings from_the_linker{"_init", "_fini", "_edata", "_end", "__bss_start"};
  std::set<std::string> all;
  for (const auto& entry : manifest.modules) {
    if (const auto& library = entry.second.library) {
      const std::string file = base::Path(library->path).filename();
      const auto ending = file.ends_with(".a") ? file.size() - 2 : file.rfind(".so");
      all.insert("the library " + base::quote(file.substr(0, ending)));
      for (const auto& symbol : library->symbols) {
        if (!base::contains(from_the_linker, symbol)) {
          all.insert("the symbol " + base::quote(symbol));
        }
      }
    }
  }
  return all;
}

/// One --variant applies to every package, so two different variants that both packages list are
/// never installed together.
bool can_be_installed_together(const UsedPackage& a, const UsedPackage& b) {
  return a.use != b.use && (a.manifest->variant == b.manifest->variant ||
                            !base::contains(a.use->variants, b.manifest->variant.value_or("")) ||
                            !base::contains(b.use->variants, a.manifest->variant.value_or("")));
}

void check_clashes(const std::vector<UsedPackage>& used_packages, Strings& faults) {
  std::map<std::string, std::vector<const UsedPackage*>> definers;
  for (const auto& used : used_packages) {
    for (const auto& definition : definitions(*used.manifest)) {
      auto& earlier = definers[definition];
      for (const auto* other : earlier) {
        if (can_be_installed_together(*other, used)) {
          faults.push_back(fmt::format("both {} and {} define {}", other->manifest->stem(),
                                       used.manifest->stem(), definition));
        }
      }
      earlier.push_back(&used);
    }
  }
}

} // namespace

void check_requirements(const std::vector<UsedPackage>& used_packages,
                        const target::Targets& targets) {
  Strings faults;
  for (const auto& used : used_packages) {
    check_package(used, targets, faults);
  }
  check_clashes(used_packages, faults);
  if (!faults.empty()) {
    throw base::failure("the packages do not fit the recipe:" + base::as_list(faults),
                        "choose other versions or variants, or change what [uses] asks for");
  }
}

} // namespace cupack::uses
