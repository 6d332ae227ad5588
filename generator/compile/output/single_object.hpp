#pragma once

#include "toolchain/flags.hpp"
#include "toolchain/toolchain.hpp"

namespace cupack::compile {

/// All the members of a static library, linked into one relocatable object. The linker is that of
/// `toolchain`, or if that is null, the one on PATH. Not every archive can be joined: two members
/// may define one symbol. Since a build may have no use for the object, the result is then a linker
/// script that fails with the reason.
std::string link_single_object(std::string_view archive, const toolchain::Toolchain* toolchain);

/// An object with no code. It is compiled, with the machine's options among `flags`, since one
/// input without a compiler's notes gives the whole link an executable stack, and takes away its
/// control-flow protection.
std::string compile_empty_object(const toolchain::Flags& flags,
                                 const toolchain::Toolchain* toolchain);

} // namespace cupack::compile
