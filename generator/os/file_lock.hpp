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
  /// acquire() of a folder, for work that may turn out to change nothing: it does without the file
  /// if the disk has no room for it. Call require_file() before any change.
  static FileLock acquire_even_if_full(const base::Path& folder);
  /// Removes the file that a killed holder of that folder's lock left.
  static void remove_if_abandoned(const base::Path& folder);
  /// Throws if the disk had no room for the file.
  void require_file() const;

  FileLock(FileLock&&) noexcept = default;
  ~FileLock();

private:
  FileLock() = default;
  static std::optional<FileLock> attempt(const base::Path& path);

  base::Fd folder_; ///< Locked too, since that is all that cupack 1.0 locks.
  base::Fd file_;   ///< None in a folder that we may only read.
  base::Path file_path_;
  int no_room_ = 0; ///< ENOSPC or EDQUOT, if that is why there is no file.
};

} // namespace cupack::os
