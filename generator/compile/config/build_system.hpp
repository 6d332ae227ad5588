#pragma once

#include "compile/config/options.hpp"

// Reads the settings of the build system that runs cupack into ConfigOptions::project.
namespace cupack::compile {

/// As CC and CXX hold them, with flags: "ccache g++ -O2".
struct CompilerCommands {
  std::optional<std::string> c{};
  std::optional<std::string> cxx{};
};

/// Takes the flags, and the host compiler if one is named and none is chosen yet. Launchers before
/// the compiler are dropped.
void adopt_compiler_commands(const CompilerCommands& commands, Options& options);

/// The file in which Meson describes a build folder's options for other tools.
base::Path meson_options_file(const base::Path& build_folder);

/// Takes optimisation, debug, b_ndebug, the standards, the compilers' and linker's flags, and
/// libdir.
void adopt_meson_options(const base::Path& build_folder, Options& options);

/// Takes a library folder in any form. If a package cannot have it, the nearest one stands in:
/// lib64 for /usr/lib64.
void adopt_libdir(const std::string& libdir, Options& options);

} // namespace cupack::compile
