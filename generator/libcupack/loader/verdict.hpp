#pragma once

#include "libcupack/loader/package.hpp"
#include "target/target.hpp"

#include <optional>
#include <string>
#include <vector>

// What a module gets on a GPU, as `cupack check` reports it.
namespace cupack::loader {

struct Verdict {
  std::optional<target::Target> target{}; ///< Empty if no image fits, or there is no device code.
  bool ok = false;
  bool loaded = false; ///< The driver has taken it.
  std::vector<Rejection> rejected{};
};

/// Of a module's images, or of a library's targets.
std::vector<target::Needs> needs_of(const package::Module& module,
                                    const package::Manifest& manifest);

/// From the compatibility rules alone, with no driver.
Verdict predict(Package& package, const std::string& module, const target::Device& device);
/// Loads it on a GPU that is present. Relocatable modules and host libraries cannot be loaded by
/// themselves, so they are only predicted.
Verdict try_loading(Package& package, const std::string& module, int device);

} // namespace cupack::loader
