#pragma once

#include "compile/file_index.hpp"
#include "compile/project.hpp"

namespace cupack::compile {

/// All of a build's inputs.lock but the files.
package::InputsLock planned_lock(const Project& project, const Options& options);

/// A PathMap name, spelt as inputs.lock does.
std::string lock_name(const std::string& name);

/// --locked: an inputs.lock that the build must match.
class Locked {
public:
  explicit Locked(const base::Path& path);

  /// Before compiling: all that can be known by then.
  void check_plan(package::InputsLock planned, const PathMap& paths, FileIndex& index) const;
  /// An Error that lists what differs.
  void check(const package::InputsLock& actual) const;

private:
  base::Path path_;
  package::InputsLock expected_;
};

} // namespace cupack::compile
