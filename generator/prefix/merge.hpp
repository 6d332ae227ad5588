#pragma once

#include "archive/open.hpp"
#include "base/reporter.hpp"
#include "package/inputs_lock.hpp"

namespace cupack::prefix {

/// What one build for all the targets would have recorded.
struct Merged {
  package::Manifest manifest{}; ///< Its `files` leave out those that are made from it.
  package::InputsLock inputs{};
  std::map<std::string, const archive::OpenPackage*> origins{}; ///< For each of those files.
};

/// Whether a file is made from the manifest and the inputs, and so differs between the builds.
using IsGenerated = std::function<bool(const package::Manifest&, std::string_view)>;

/// Joins whole builds of the same inputs. One Error lists all the ways in which two disagree.
Merged merge(const std::vector<archive::OpenPackage>& builds, const IsGenerated& is_generated,
             base::Reporter& reporter);

} // namespace cupack::prefix
