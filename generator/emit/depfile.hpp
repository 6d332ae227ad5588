#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace cupack::emit {

/// One rule, escaped for Make and Ninja, and an empty rule for each input, so that Make does not
/// stop when one is deleted. Inputs stay absolute, unless the path from `working_folder` has fewer
/// characters that cannot be escaped.
std::string depfile(std::string_view output, const base::Strings& inputs,
                    const base::Path& working_folder);

} // namespace cupack::emit
