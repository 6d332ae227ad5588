#pragma once

#include "base/files.hpp"
#include "libcupack/loader/link_cache.hpp"
#include "libcupack/loader/package.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cupack::loader {

/// A module of `package`, or with no package, `bytes`.
struct LinkInput {
  std::string name{};
  std::string_view bytes{};
  Package* package = nullptr;
};

struct LinkOptions {
  driver::LinkSettings settings{};
  std::optional<base::Path> cache_folder{}; ///< Without one, nothing is cached.
};

struct Linked {
  LinkOutput output;
  bool from_cache = false;
  double milliseconds = 0;
};

/// Links with the driver. A result from the cache needs no context.
Linked link(const std::vector<LinkInput>& inputs, int device, const LinkOptions& options);

} // namespace cupack::loader
