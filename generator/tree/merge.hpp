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

/// Joins whole builds of the same inputs. One Error lists all the ways in which two disagree.
Merged merge(const std::vector<package::OpenPackage>& builds, base::Reporter& reporter);

} // namespace cupack::tree
