#pragma once

#include "base/reporter.hpp"

namespace cupack::base {

/// For a caller that has nobody to tell.
inline Reporter& silent_reporter() {
  static Reporter silent;
  return silent;
}

} // namespace cupack::base
