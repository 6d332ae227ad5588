#pragma once

#include <string_view>

namespace cupack::release {

/// Whether `text` is an SPDX licence expression, such as "MIT OR Apache-2.0". Only the common
/// licences are known, so it may say no to one that is.
bool is_spdx_expression(std::string_view text);

} // namespace cupack::release
