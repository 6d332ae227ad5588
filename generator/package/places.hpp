#pragma once

#include "package/manifest.hpp"

#include <string_view>

namespace cupack::package {

/// Marks the path of a file that cupack is still writing. No package may list one.
constexpr std::string_view scratch_mark = "/.cupack-";

/// A folder whose name begins with "lib", or one below it: "lib64", "lib/x86_64-linux-gnu".
bool is_valid_libdir(std::string_view libdir);

/// Even a trusted signer may put files only in the package's own two folders, its .pc file, and
/// libraries directly in its libdir. Anything else is an Error of kind `untrusted`.
void check_places(const Manifest& manifest);

} // namespace cupack::package
