#include "os/file_lock.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cupack::os {
namespace {

/// A file system without locks grants them all: that beats refusing to work there.
bool try_flock(const base::Fd& fd) {
  return ::flock(fd.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/// The last holder may have removed it between our open and our lock.
bool still_has_name(const base::Fd& fd, const base::Path& path) {
  struct stat held {};
  struct stat named {};
  return ::fstat(fd.get(), &held) == 0 && ::stat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

/// NFS locks only a file that is open for writing, so any user may write it. It stays empty.
base::Fd open_folder_lock(const base::Path& path, int& no_room) {
  constexpr int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  for (;;) {
    base::Fd fd(::open(path.c_str(), flags | O_RDWR | O_CREAT | O_EXCL, 0666));
    if (fd) {
      ::fchmod(fd.get(), 0666);
      return fd;
    }
    no_room = errno == ENOSPC || errno == EDQUOT ? errno : 0;
    if (errno == EACCES || errno == EPERM || errno == EROFS || no_room != 0) {
      return fd;
    }
    if (errno != EEXIST) {
      throw base::system_failure("create", path.native());
    }
    for (const int access : {O_RDWR, O_RDONLY}) {
      if (fd = base::Fd(::open(path.c_str(), flags | access)); fd) {
        return fd;
      }
    }
    if (errno != ENOENT) {
      return fd;
    }
  }
}

} // namespace

std::optional<FileLock> FileLock::attempt(const base::Path& path) {
  const bool is_folder = base::is_folder(path);
  const base::Path file_path = is_folder ? path / folder_lock_name : path;
  for (;;) {
    FileLock lock;
    if (is_folder) {
      lock.folder_ = base::open_file(path, O_RDONLY);
      if (!try_flock(lock.folder_)) {
        return std::nullopt;
      }
      if (!still_has_name(lock.folder_, path)) {
        continue;
      }
    }
    auto file = is_folder ? open_folder_lock(file_path, lock.no_room_)
                          : base::open_file(path, O_RDWR | O_CREAT);
    if (file && !try_flock(file)) {
      return std::nullopt;
    }
    if (!file || still_has_name(file, file_path)) {
      lock.file_ = std::move(file);
      lock.file_path_ = file_path;
      return lock;
    }
  }
}

std::optional<FileLock> FileLock::try_acquire(const base::Path& path) {
  auto lock = attempt(path);
  if (lock) {
    lock->require_file();
  }
  return lock;
}

FileLock FileLock::acquire_even_if_full(const base::Path& folder) {
  for (;;) {
    if (auto lock = attempt(folder)) {
      return std::move(*lock);
    }
    base::sleep_for(std::chrono::milliseconds(10));
  }
}

FileLock FileLock::acquire(const base::Path& path) {
  auto lock = acquire_even_if_full(path);
  lock.require_file();
  return lock;
}

void FileLock::remove_if_abandoned(const base::Path& folder) {
  if (base::is_file(folder / folder_lock_name) && ::access(folder.c_str(), R_OK | W_OK) == 0) {
    attempt(folder);
  }
}

void FileLock::require_file() const {
  if (no_room_ != 0) {
    throw base::system_failure("create", file_path_.native(), no_room_);
  }
}

FileLock::~FileLock() {
  if (file_) {
    ::unlink(file_path_.c_str());
  }
}

} // namespace cupack::os
