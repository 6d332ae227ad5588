#pragma once

#include "release/store.hpp"

namespace cupack::release {

/// For <scheme>://<place>, where the place is "host[:port][/path]". A release is the artifact
/// <place>/<name>:<version>[-<variant>], with a layer for each of its files.
std::unique_ptr<Store> open_oci_store(const std::string& scheme, const std::string& place,
                                      Access access);

} // namespace cupack::release
