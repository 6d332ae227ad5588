#pragma once

#include "image_info/device_code.hpp"

#include <string_view>

namespace cupack::image_info {

/// Does not sort, demangle or set `min_driver`: read_device_code does that for cubins and PTX
/// alike.
Entry read_cubin(std::string_view bytes);

} // namespace cupack::image_info
