#pragma once

#include "package/manifest.hpp"

namespace cupack::install {

/// Why libraries built for `host` cannot be used on this machine; nothing if they can.
std::optional<std::string> host_mismatch(const package::Host& host);

} // namespace cupack::install
