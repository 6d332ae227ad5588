#pragma once

#include "cli/command.hpp"
#include "target/compatibility.hpp"

namespace cupack::cli {

/// The GPUs and drivers that --gpu and --driver describe, each once, in the order given.
std::vector<target::Device> described_devices(const Arguments& arguments);

} // namespace cupack::cli
