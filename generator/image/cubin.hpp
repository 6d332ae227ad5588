#pragma once

#include "image/device_code.hpp"

namespace cupack::image {

/// Leaves to read_device_code what it does for PTX too: order, demangling and the oldest driver.
Entry read_cubin(std::string_view bytes);

} // namespace cupack::image
