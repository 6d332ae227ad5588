#pragma once

#include <string_view>

namespace cupack::package {

/// Numbers compare as numbers: 1.9 < 1.10-rc.1 < 1.10 = 1.10.0 < 1.10+build.2. After the numbers,
/// "+" and "post" mark a later version, and any other ending an earlier one.
bool is_older(std::string_view version, std::string_view than);

} // namespace cupack::package
