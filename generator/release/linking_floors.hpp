#pragma once

#include "package/open_package.hpp"

// The driver's linker refuses relocatable machine code from a newer toolkit, minor version
// included. A manifest from cupack 1.0 gives only the major version as such an image's min_driver.
namespace cupack::release {

/// Whether some image's min_driver may be too low in that way.
bool may_understate_floors(const package::Manifest& manifest);

/// Raises those to what the images themselves say, or for an image that is not there, to the
/// manifest's toolkit. The manifest's text stays as it is.
void raise_linking_floors(package::OpenPackage& opened);

} // namespace cupack::release
