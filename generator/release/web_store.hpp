#pragma once

#include "release/store.hpp"

namespace cupack::release {

/// A folder on a web server, read by GET and written by PUT.
std::unique_ptr<Store> open_web_store(const std::string& url, Access access);

} // namespace cupack::release
