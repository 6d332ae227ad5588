#pragma once

#include "base/text.hpp"

namespace cupack::compile {

/// The prerequisites of the first rule of a depfile as GCC, Clang or nvcc write it. Text with no
/// rule is an Error.
base::Strings parse_depfile(std::string_view text);

/// The same for the linker's and nvcc's, which have a path on each line and escape little or
/// nothing.
base::Strings parse_depfile_by_lines(std::string_view text);

} // namespace cupack::compile
