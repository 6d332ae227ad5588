#pragma once

#include "archive/index.hpp"
#include "base/reporter.hpp"
#include "remote/store.hpp"

namespace cupack::prefix {

struct Published {
  archive::Index index{};
  std::string location{};
  bool changed = false;
};

/// Publishes every release in the folder `from`, or the one whose index `from` is. All are checked,
/// here and against the store, before anything is sent, and each one's index goes last.
std::vector<Published> publish(const base::Path& from, remote::Store& store,
                               base::Reporter& reporter);

} // namespace cupack::prefix
