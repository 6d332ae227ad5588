#pragma once

#include "base/reporter.hpp"
#include "package/inputs_lock.hpp"
#include "package/open_package.hpp"

namespace cupack::tree {

/// What one build for all the targets would have recorded.
struct Merged {
  package::Manifest manifest{}; ///< Its `files` leave out those that are made from it.
  package::InputsLock inputs{};
  std::map<std::string, const package::OpenPackage*> origins{}; ///< For each of those files.
};

/// Joins complete builds of the same inputs for different targets. If two disagree, one Error lists
/// every difference.
Merged merge(const std::vector<package::OpenPackage>& builds, base::Reporter& reporter);

} // namespace cupack::tree
