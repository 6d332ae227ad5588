#pragma once

#include "toolchain/toolchain.hpp"

namespace cupack::toolchain {

/// An Error that names the parts, if a tool's messages show that the toolkit's parts are from
/// different releases. pip makes such toolkits, since NVIDIA's wheels do not pin each other.
std::optional<base::Error> explain_mixed_releases(std::string_view diagnostics,
                                                  const Toolchain& toolchain);

} // namespace cupack::toolchain
