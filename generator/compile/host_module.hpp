#pragma once

#include "compile/linking.hpp"
#include "image_info/host_code.hpp"

namespace cupack::compile {

/// One source of a static or shared module, for all its targets.
Task object_task(const Project& project, const Item& item, const std::string& source);

/// The bytes of the module's .a or .so.
std::string build_library(Engine& engine, const Project& project, const Item& item,
                          const Owner& owner, Story& story);

/// The manifest's entry for a library, built or prebuilt. An export that it does not define is an
/// Error.
package::Library describe_library(const recipe::Module& module, const image_info::HostCode& code,
                                  std::string path);

} // namespace cupack::compile
