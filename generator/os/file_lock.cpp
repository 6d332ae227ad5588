#include "os/file_lock.hpp"

#include "base/interrupt.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cupack::os {

std::optional<FileLock> FileLock::try_acquire(const base::Path& path) {
  const bool folder = base::is_folder(path);
  for (;;) {
    base::Fd fd = base::open_file(path, folder ? O_RDONLY : O_RDWR | O_CREAT);
    // A file system without locks grants them all: that beats refusing to work there.
    if (::flock(fd.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      return std::nullopt;
    }
    // The last holder may have removed the file between our open and our lock.
    struct stat held {};
    struct stat named {};
    if (::fstat(fd.get(), &held) == 0 && ::stat(path.c_str(), &named) == 0 &&
        held.st_ino == named.st_ino) {
      return FileLock(std::move(fd), folder ? base::Path() : path);
    }
  }
}

FileLock FileLock::acquire(const base::Path& path) {
  for (;;) {
    if (auto lock = try_acquire(path)) {
      return std::move(*lock);
    }
    base::sleep_for(std::chrono::milliseconds(10));
  }
}

FileLock::~FileLock() {
  if (fd_ && !remove_.empty()) {
    ::unlink(remove_.c_str());
  }
}

} // namespace cupack::os
