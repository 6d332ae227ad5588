#pragma once

#include "package/manifest.hpp"

namespace cupack::report {

/// Something in a package that its author probably did not intend.
struct Finding {
  enum class Kind {
    parameters_differ,
    missing_kernel,
    unused_image,
    duplicate_image,
    duplicate_kernel,
    spill,
  };

  Kind kind = Kind::spill;
  base::Strings modules{};
  target::Targets targets{};
  base::Strings kernels{}; ///< Symbols.
  std::string message{};   ///< A sentence that stands alone. It may hold any character.
};

std::string_view kind_name(Finding::Kind kind);

/// In the order of the kinds, which is worst first. Kernels that share a finding are one row.
std::vector<Finding> find_problems(const package::Manifest& manifest);

} // namespace cupack::report
