#pragma once

#include "base/files.hpp"

namespace cupack::os {

/// The file in a folder that is locked in its stead: NFS keeps a folder's own lock to one client.
constexpr std::string_view folder_lock_name = ".cupack-lock";

/// An exclusive lock that the kernel drops when its holder dies, so that nobody waits on a dead
/// one. It excludes threads as well as processes, and the clients of a file server.
class FileLock {
public:
  /// Locks a folder that exists, or else a file. Either way a file is made now and removed on
  /// release. Waiting can be interrupted.
  static FileLock acquire(const base::Path& path);
  /// Nothing if someone else holds it.
  static std::optional<FileLock> try_acquire(const base::Path& path);

  FileLock(FileLock&&) noexcept = default;
  ~FileLock();

private:
  FileLock() = default;

  base::Fd folder_; ///< Locked too, since that is all that cupack 1.0 locks.
  base::Fd file_;   ///< None in a folder that we may only read.
  base::Path file_path_;
};

} // namespace cupack::os
