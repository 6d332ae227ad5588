#pragma once

#include "toolchain/toolchain.hpp"

namespace cupack::compile {

/// All the members of a static library, linked into one relocatable object. The linker is that of
/// `toolchain`, or if that is null, the one on PATH. Not every archive can be joined: two members
/// may define one symbol. Since a build may have no use for the object, the result is then a linker
/// script that fails with the reason.
std::string link_single_object(std::string_view archive, const toolchain::Toolchain* toolchain);

} // namespace cupack::compile
