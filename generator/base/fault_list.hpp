#pragma once

#include "base/text.hpp"

#include <string>

namespace cupack::base {

/// The rest of a message that ends in a colon: the first few faults, each on a line of its own.
inline std::string as_list(Strings faults) {
  constexpr std::size_t shown = 12;
  if (faults.size() > shown + 1) {
    const auto more = faults.size() - shown;
    faults.resize(shown);
    faults.push_back("and " + std::to_string(more) + " more");
  }
  return "\n  " + join(faults, "\n  ");
}

} // namespace cupack::base
