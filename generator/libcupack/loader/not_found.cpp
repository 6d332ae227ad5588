#include "libcupack/loader/not_found.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

#include <string>

namespace cupack::loader {
namespace {

/// Whether "void ns::f<int>(float*)" is a function that someone might call "f" or "ns::f<int>".
bool has_source_name(const std::string& demangled, const std::string& name) {
  const std::string text = ' ' + demangled;
  for (const char before : {' ', ':'}) {
    for (const char after : {'(', '<'}) {
      if (base::contains(text, before + name + after)) {
        return true;
      }
    }
  }
  return false;
}

std::string kernel_hint(const package::Module& module, const std::string& name) {
  base::Strings names;
  for (const auto& image : module.images) {
    for (const auto& kernel : image.kernels) {
      if (kernel.name == name) {
        return fmt::format("the image for {} has it", image.target.name());
      }
      if (has_source_name(kernel.demangled, name)) {
        return fmt::format("{} goes by its mangled name, {}; or declare it extern \"C\"",
                           base::quote(kernel.demangled), base::quote(kernel.name));
      }
      names.push_back(kernel.name);
    }
  }
  return base::did_you_mean(name, names);
}

std::string or_inspect(const std::string& hint) {
  return hint.empty() ? "'cupack inspect' lists the modules and kernels" : hint;
}

} // namespace

Error no_such_module(const package::Manifest& manifest, const std::string& name) {
  const auto subject =
      fmt::format("module {} of {}", base::quote(name), base::quote(manifest.name));
  if (const auto host = manifest.modules.find(name); host != manifest.modules.end()) {
    return {CUPACK_ERROR_NOT_FOUND, subject + " is a host library, not device code",
            "link the program with it, by the package's pkg-config file"};
  }
  if (manifest.absent_modules.contains(name)) {
    return {CUPACK_ERROR_NOT_FOUND, subject + " was left out when the package was built",
            "build it with the feature or target that the module needs"};
  }
  base::Strings names;
  for (const auto& entry : manifest.modules) {
    names.push_back(entry.first);
  }
  return {CUPACK_ERROR_NOT_FOUND,
          fmt::format("{} has no module {}", base::quote(manifest.name), base::quote(name)),
          or_inspect(base::did_you_mean(name, names))};
}

Error no_such_kernel(const std::string& manifest_text, const std::string& module,
                     const std::string& target, const std::string& name) {
  const auto manifest = package::read_manifest(manifest_text);
  return {CUPACK_ERROR_NOT_FOUND,
          fmt::format("module {} has no kernel {} in its image for {}", base::quote(module),
                      base::quote(name), target),
          or_inspect(kernel_hint(manifest.modules.at(module), name))};
}

} // namespace cupack::loader
