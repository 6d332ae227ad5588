#pragma once

#include "libcupack/loader/error.hpp"
#include "package/manifest.hpp"

#include <string>

// Explains a name that a package does not have.
namespace cupack::loader {

Error no_such_module(const package::Manifest& manifest, const std::string& name);
/// Takes the manifest's text, because an open package has not read its lists of kernels.
Error no_such_kernel(const std::string& manifest_text, const std::string& module,
                     const std::string& target, const std::string& name);

} // namespace cupack::loader
