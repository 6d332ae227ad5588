#pragma once

#include "cli/command.hpp"
#include "compile/config/options.hpp"

namespace cupack::cli {

std::vector<Option> build_options();

/// Leaves RunOptions::cache empty for a user with no cache folder.
compile::Options read_build_options(const Arguments& arguments);

} // namespace cupack::cli
