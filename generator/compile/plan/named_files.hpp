#pragma once

#include "compile/inputs/path_map.hpp"
#include "toolchain/flags.hpp"

#include <set>

namespace cupack::compile {

/// The files that flags name for other tools to read: response files and those within them, linker
/// scripts, plug-ins, and libraries that -L and -l give to the device linker. No dependency list
/// has them all.
std::set<PortablePath> files_named_by(const toolchain::Flags& flags, const PathMap& paths);

/// The precompiled headers beside those that -include names. GCC lists neither.
std::set<PortablePath> precompiled_headers_named_by(const toolchain::Flags& flags,
                                                    const PathMap& paths);

/// The folders in which flags and variables tell the tools to search. Absolute.
std::set<std::string> search_folders(const toolchain::Flags& flags, const PathMap& paths);

} // namespace cupack::compile
