#pragma once

#include "compile/modules/job_result.hpp"

namespace cupack::compile {

struct NewLock {
  package::InputsLock lock{}; ///< As it is stored: see base::escape_non_utf8.
  /// Those of its files that only flags name. A lock of revision 1 does not have them.
  base::Strings only_named{};
};

/// The package's inputs.lock: the build's inputs, and the files that the tools' dependency lists
/// and the flags name. What only the observer saw is left out, so observing changes no byte.
NewLock make_inputs_lock(const BuildInputs& inputs, const ModuleResults& results,
                         const std::vector<CopiedFile>& copies, FileIndex& files);

/// --locked: an inputs.lock that the build must match. A mismatch is an Error that lists what
/// differs. Without the option, everything matches.
class LockCheck {
public:
  explicit LockCheck(const std::optional<base::Path>& file);

  /// Checks all that can be known before compiling.
  void check_early(const BuildInputs& inputs, FileView& files) const;
  void check(const NewLock& actual, FileView& files, base::Reporter& reporter) const;

private:
  void require_equal(package::InputsLock actual) const;

  base::Path path_;
  std::optional<package::InputsLock> expected_;
};

} // namespace cupack::compile
