#pragma once

#include "toolchain/toolchain.hpp"

// A compiler may be a script or a program that stands in front of the real one, as in Spack, Nix
// and Debian's CUDA packages. It can add flags from any variable, so it must be asked on every
// build.
namespace cupack::toolchain {

/// True unless the program shows itself to be GCC's or Clang's own driver.
bool is_host_wrapper(const base::Path& compiler);

/// What the toolchain's wrappers pass on when they preprocess, compile and link. Nothing, and
/// nothing runs, if it has none.
base::Strings ask_wrappers(const Toolchain& toolchain);

} // namespace cupack::toolchain
