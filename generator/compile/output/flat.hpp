#pragma once

#include "compile/config/project.hpp"

namespace cupack::compile {

/// --flat: the tree's generated headers, embedding source and libraries under fixed names in one
/// folder, for build systems whose outputs cannot lie in subfolders. Each is written only if it
/// differs. Returns their paths.
std::vector<base::Path> write_flat(const base::Path& folder, const base::Path& tree,
                                   const package::Manifest& manifest, const Project& project);

} // namespace cupack::compile
