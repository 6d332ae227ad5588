#pragma once

#include "base/text.hpp"

namespace cupack::emit {

/// One rule, escaped as Make and Ninja read it, and an empty one for each input, so that Make goes
/// on when one is deleted. A path with a line break cannot be written, and is left out.
std::string depfile(std::string_view output, const base::Strings& inputs);

} // namespace cupack::emit
