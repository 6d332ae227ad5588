#pragma once

#include "compile/config/options.hpp"

// Takes over the settings of the build system that runs cupack. Its flags go before those that
// `options` has, which therefore win. NDEBUG, alone of them, also reaches device modules.
namespace cupack::compile {

/// Takes compiler and flags from a command such as CXX holds: "ccache g++ -O2". Launchers before
/// the compiler are dropped.
void adopt_compiler_command(const std::string& command, Options& options);

/// The file in which Meson describes a build folder's options for other tools.
base::Path meson_options_file(const base::Path& build_folder);

/// Takes optimisation, debug, b_ndebug, the compiler's and linker's flags, and libdir.
void adopt_meson_options(const base::Path& build_folder, Options& options);

} // namespace cupack::compile
