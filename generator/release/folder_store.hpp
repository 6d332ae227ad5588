#pragma once

#include "release/store.hpp"

namespace cupack::release {

/// Every release's files side by side, as `pack` leaves them.
std::unique_ptr<Store> open_folder_store(const base::Path& folder, Access access);

} // namespace cupack::release
