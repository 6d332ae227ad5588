#pragma once

#include "toolchain/toolchain.hpp"

namespace cupack::compile {

struct LinkedCubin {
  std::string cubin{};
  std::string log{};
  double elapsed_ms = 0;
};

/// Links PTX, cubin and fatbin files for one GPU with the toolkit's ptxas and nvlink. Inputs with
/// the same contents are linked once.
LinkedCubin link_offline(const std::vector<base::Path>& inputs, const target::Target& target,
                         const toolchain::Toolchain& toolchain);

} // namespace cupack::compile
