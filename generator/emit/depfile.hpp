#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace cupack::emit {

/// One rule, escaped as Make and Ninja read it, and an empty one for each input, so that Make goes
/// on when one is deleted. Inputs are absolute, unless a path from `working_folder` is easier to
/// spell.
std::string depfile(std::string_view output, const base::Strings& inputs,
                    const base::Path& working_folder);

} // namespace cupack::emit
