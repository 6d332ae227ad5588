#pragma once

#include "image_info/device_code.hpp"

namespace cupack::image_info {

/// Leaves to read_device_code what it does for PTX too: order, demangling and the oldest driver.
Entry read_cubin(std::string_view bytes);

} // namespace cupack::image_info
