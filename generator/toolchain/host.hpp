#pragma once

#include "toolchain/toolchain.hpp"

// Questions about the host's own compiler and libraries.
namespace cupack::toolchain {

/// Whether pkg-config knows the library, or a program links with it. `toolchain` may be null.
bool has_library(const std::string& name, const Toolchain* toolchain);

/// A digest of what the host compiler expands `options`, such as -march=native, to on this machine.
std::string native_processor(const base::Strings& options, const Toolchain& toolchain);

/// One of the binary utilities ("ar", "strip", "as", "ld") that go with the host compiler.
base::Path find_utility(const std::string& name, const Toolchain& toolchain);

/// If `diagnostics` hold the toolkit's complaint about the host compiler's version: an Error that
/// names both versions, and a compiler on this machine that would do.
std::optional<base::Error> explain_host_mismatch(std::string_view diagnostics,
                                                 const Toolchain& toolchain);

} // namespace cupack::toolchain
