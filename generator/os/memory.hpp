#pragma once

#include "base/files.hpp"

namespace cupack::os {

/// The bytes that compilers may take: the least of what the machine has available and what this
/// process's control groups have left. The parameter is for tests.
std::uint64_t available_memory(const base::Path& root = "/");

} // namespace cupack::os
