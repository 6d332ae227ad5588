#pragma once

#include "toolchain/toolchain.hpp"

// A compiler may be a script or a program that stands in front of the real one, as in Spack and
// Nix. It can add flags from any variable, so it must be asked on every build.
namespace cupack::toolchain {

/// The program that a script starts, if the script does nothing else: `exec /PATH "$@"` under
/// /bin/sh. Such a script can add no flag, so it is no wrapper but as good as a link.
std::optional<base::Path> forwarded_program(const base::Path& script);

/// True unless the program shows itself to be GCC's or Clang's own driver.
bool is_host_wrapper(const base::Path& compiler);

/// What the toolchain's wrappers pass on when they preprocess, compile and link. Nothing, and
/// nothing runs, if it has none.
base::Strings ask_wrappers(const Toolchain& toolchain);

} // namespace cupack::toolchain
