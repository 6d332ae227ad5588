#pragma once

#include "toolchain/toolchain.hpp"

namespace cupack::compile {

constexpr const char* observe_variable = "CUPACK_OBSERVE";

/// False if CUPACK_OBSERVE is 0. Any value but that and 1 is a usage Error.
bool observing_is_allowed();

/// Preprocesses a tiny source whose header is missing from the first include folder. Returns why
/// this toolchain cannot be observed, unless that miss was seen.
std::optional<std::string> probe_observer(const toolchain::Toolchain& toolchain);

} // namespace cupack::compile
