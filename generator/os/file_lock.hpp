#pragma once

#include "base/files.hpp"

namespace cupack::os {

/// An exclusive lock that the kernel drops when its holder dies, so that nobody waits on a dead
/// one. It excludes threads as well as processes.
class FileLock {
public:
  /// Locks a folder that exists, or else a file that is made now and removed on release. Waiting
  /// can be interrupted.
  static FileLock acquire(const base::Path& path);
  /// Nothing if someone else holds it.
  static std::optional<FileLock> try_acquire(const base::Path& path);

  FileLock(FileLock&&) noexcept = default;
  ~FileLock();

private:
  FileLock(base::Fd fd, base::Path remove) : fd_(std::move(fd)), remove_(std::move(remove)) {}

  base::Fd fd_;
  base::Path remove_;
};

} // namespace cupack::os
