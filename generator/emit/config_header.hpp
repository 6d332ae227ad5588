#pragma once

#include "package/manifest.hpp"

namespace cupack::emit {

/// config.h: the package's version and abi, and a 0 or 1 for each feature and module.
std::string config_header(const package::Manifest& manifest);

} // namespace cupack::emit
