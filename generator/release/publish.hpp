#pragma once

#include "base/reporter.hpp"
#include "release/index.hpp"
#include "release/store.hpp"

namespace cupack::release {

struct Published {
  Index index{};
  std::string location{};
  bool changed = false;
};

/// Publishes every release in the folder `from`, or the one whose index `from` is. All are checked,
/// here and against the store, before anything is sent, and each one's index goes last.
std::vector<Published> publish(const base::Path& from, Store& store, base::Reporter& reporter);

} // namespace cupack::release
