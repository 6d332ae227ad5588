#pragma once

#include "package/inputs_lock.hpp"
#include "package/trust.hpp"

namespace cupack::release {

/// A CycloneDX 1.5 bill of materials. Like the package, it holds no time and nothing random.
std::string write_sbom(const package::SignedManifest& head, const package::InputsLock& inputs);

} // namespace cupack::release
