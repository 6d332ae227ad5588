#pragma once

#include "compile/modules/job_result.hpp"

namespace cupack::compile {

/// The package's inputs.lock: the build's inputs, and every file that went into the package.
package::InputsLock make_inputs_lock(const BuildInputs& inputs, const ModuleResults& results,
                                     const std::vector<CopiedFile>& copies);

/// --locked: an inputs.lock that the build must match. A mismatch is an Error that lists what
/// differs. Without the option, everything matches.
class LockCheck {
public:
  explicit LockCheck(const std::optional<base::Path>& file);

  /// Checks all that can be known before compiling.
  void check_early(const BuildInputs& inputs, FileView& files) const;
  void check(const package::InputsLock& actual) const;

private:
  base::Path path_;
  std::optional<package::InputsLock> expected_;
};

} // namespace cupack::compile
