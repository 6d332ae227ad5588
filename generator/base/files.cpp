#include "base/files.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/scratch.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <dirent.h>
#include <fcntl.h>
#include <memory>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cupack::base {
namespace {

constexpr std::string_view temp_folder_prefix = "cupack-";

Path temp_folders_parent() { return variable("TMPDIR").value_or("/tmp"); }

Path folder_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

std::string read_to_end(const Fd& fd, const Path& path, std::uint64_t limit) {
  const auto check_limit = [&](std::uint64_t size) {
    if (size > limit) {
      throw failure(fmt::format("{} is larger than the limit of {}", quote(path.string()),
                                human_size(limit)));
    }
  };
  struct stat status {};
  const std::size_t expected = ::fstat(fd.get(), &status) == 0 ? status.st_size : 0;
  check_limit(expected);
  std::string bytes(expected + 1, '\0');
  std::size_t used = 0;
  while (const auto got = read_some(fd, bytes.data() + used, bytes.size() - used, path)) {
    used += got;
    check_limit(used);
    if (used == bytes.size()) {
      bytes.resize(std::max<std::size_t>(4096, used * 2));
    }
  }
  bytes.resize(used);
  return bytes;
}

bool has_type(const Path& path, mode_t type) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/// Follows `rest` from `reached`, which holds no link. `hops` ends a circle of links.
Path follow_links(Path reached, const Path& rest, int& hops) {
  for (const auto& name : rest) {
    if (name == "..") {
      reached = reached.parent_path();
    } else if (!name.empty() && name != ".") {
      std::error_code no_link;
      const Path target = std::filesystem::read_symlink(reached / name, no_link);
      reached = no_link || --hops < 0 ? reached / name : follow_links(reached, target, hops);
    }
  }
  return reached;
}

/// The file that opening `path` would reach, if the kernel lets us follow a link there.
Path through_link(const Path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_symlink(path, ignored)) {
    return path;
  }
  if (::access(path.c_str(), F_OK) != 0 && errno != ENOENT) {
    throw system_failure("write", path.native());
  }
  return real_path(path);
}

} // namespace

Fd& Fd::operator=(Fd&& other) noexcept {
  const Fd old(std::exchange(fd_, std::exchange(other.fd_, -1)));
  return *this;
}

Fd::~Fd() {
  if (fd_ >= 0) {
    ::close(fd_);
  }
}

void Fd::close(const Path& path) {
  // Linux has closed the descriptor even after EINTR.
  if (fd_ >= 0 && ::close(std::exchange(fd_, -1)) != 0 && errno != EINTR) {
    throw system_failure("write", path.native());
  }
}

Fd open_file(const Path& path, int flags, unsigned mode) {
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) {
    throw system_failure((flags & O_CREAT) != 0 ? "create" : "open", path.native());
  }
  return fd;
}

std::size_t read_some(const Fd& fd, char* buffer, std::size_t size, const Path& path) {
  const ssize_t got = TEMP_FAILURE_RETRY(::read(fd.get(), buffer, size));
  if (got < 0) {
    throw system_failure("read", path.native());
  }
  return got;
}

void write_all(const Fd& fd, std::string_view bytes, const Path& path) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(fd.get(), bytes.data(), bytes.size()));
    if (written < 0) {
      throw system_failure("write", path.native());
    }
    bytes.remove_prefix(written);
  }
}

void write_all(Fd&& fd, std::string_view bytes, const Path& path) {
  Fd file = std::move(fd);
  write_all(file, bytes, path);
  file.close(path);
}

std::string read_file(const Path& path, std::uint64_t limit) {
  return read_to_end(open_file(path, O_RDONLY), path, limit);
}

std::optional<std::string> read_file_if_present(const Path& path, std::uint64_t limit) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (fd) {
    return read_to_end(fd, path, limit);
  }
  if (errno == ENOENT || errno == ENOTDIR) {
    return std::nullopt;
  }
  throw system_failure("open", path.native());
}

void read_in_pieces(const Path& path, const std::function<void(std::string_view)>& consume) {
  const Fd fd = open_file(path, O_RDONLY);
  std::string buffer(std::size_t{64} << 10, '\0');
  while (const auto got = read_some(fd, buffer.data(), buffer.size(), path)) {
    consume({buffer.data(), got});
  }
}

AtomicFile::AtomicFile(Path path, WriteOptions options)
    : path_(std::move(path)), options_(options) {
  const Path folder = folder_of(path_);
  auto scratch = create_scratch(folder, temporary_prefix, "", options.mode);
  if (!scratch.fd && errno == ENOENT) {
    make_folders(folder);
    scratch = create_scratch(folder, temporary_prefix, "", options.mode);
  }
  if (!scratch.fd) {
    throw system_failure("create", path_.native());
  }
  temporary_ = std::move(scratch.path);
  fd_ = std::move(scratch.fd);
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) {
    ::unlink(temporary_.c_str());
  }
}

void AtomicFile::keep_access() {
  struct stat old {};
  if (::stat(path_.c_str(), &old) != 0 || !S_ISREG(old.st_mode)) {
    return;
  }
  // Not every user may give a file away, and not every file system has owners or modes.
  [[maybe_unused]] const bool kept = ::fchown(fd_.get(), old.st_uid, old.st_gid) == 0 ||
                                     ::fchown(fd_.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
  ::fchmod(fd_.get(), old.st_mode & 0777);
}

void AtomicFile::write(std::string_view bytes) { write_all(fd_, bytes, path_); }

void AtomicFile::finish() {
  if (!fd_) {
    return;
  }
  if (options_.durable && ::fsync(fd_.get()) != 0) {
    throw system_failure("write", path_.native());
  }
  // Closing any one descriptor flushes the file, but only closing the last one unlocks it.
  lock_ = Fd(::fcntl(fd_.get(), F_DUPFD_CLOEXEC, 0));
  fd_.close(path_);
}

void AtomicFile::commit() {
  finish();
  rename_path(temporary_, path_);
  temporary_.clear();
  lock_ = Fd();
  if (options_.durable) {
    sync_path(folder_of(path_));
  }
}

void write_file(const Path& path, std::string_view bytes, WriteOptions options) {
  // Renaming over /dev/null, /dev/stdout or a pipe would destroy it.
  const bool is_stream = path.native().starts_with("/dev/std") ||
                         path.native().starts_with("/dev/fd/") ||
                         path.native().starts_with("/proc/");
  if (is_stream || has_type(path, S_IFCHR) || has_type(path, S_IFIFO)) {
    write_all(open_file(path, O_WRONLY | O_APPEND), bytes, path);
    return;
  }
  AtomicFile file(through_link(path), options);
  if (options.mode == WriteOptions().mode) {
    file.keep_access();
  }
  file.write(bytes);
  file.commit();
}

bool write_if_changed(const Path& path, std::string_view bytes, WriteOptions options) {
  if (is_file(path) && read_file_if_present(path) == bytes) {
    return false;
  }
  write_file(path, bytes, options);
  return true;
}

void make_folders(const Path& path) {
  std::error_code code;
  std::filesystem::create_directories(path, code);
  if (code && !is_folder(path)) {
    throw system_failure("create the folder", path.native(), code.value());
  }
}

void rename_path(const Path& from, const Path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) {
    throw system_failure("write", to.native());
  }
}

void sync_path(const Path& path) {
  const Fd fd = open_file(path, O_RDONLY);
  // Some file systems cannot sync a folder.
  if (::fsync(fd.get()) != 0 && errno != EINVAL) {
    throw system_failure("write", path.native());
  }
}

std::vector<std::string> list_folder(const Path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
  if (!stream) {
    if (errno == ENOENT || errno == ENOTDIR) {
      return {};
    }
    throw system_failure("list", folder.native());
  }
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(stream.get())) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..") {
      names.emplace_back(name);
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

Path absolute_path(const Path& path) {
  Path reached;
  for (const auto& name : std::filesystem::absolute(path.empty() ? "." : path)) {
    if (name == "..") {
      std::error_code ignored;
      const bool is_link = std::filesystem::is_symlink(reached, ignored);
      reached = (is_link ? real_path(reached) : reached).parent_path();
    } else if (!name.empty() && name != ".") {
      reached /= name;
    }
  }
  return reached;
}

Path real_path(const Path& path) {
  int hops = 40; // As many as Linux follows.
  return follow_links({}, std::filesystem::absolute(path.empty() ? "." : path), hops);
}

bool is_file(const Path& path) { return has_type(path, S_IFREG); }

bool is_folder(const Path& path) { return has_type(path, S_IFDIR); }

bool is_program(const Path& path) { return is_file(path) && ::access(path.c_str(), X_OK) == 0; }

std::string random_name() {
  std::string bytes(8, '\0');
  if (::getrandom(bytes.data(), bytes.size(), 0) < 0) {
    throw system_failure("call", "getrandom");
  }
  return to_hex(bytes);
}

TempFolder::TempFolder() : TempFolder(temp_folders_parent(), temp_folder_prefix) {}

TempFolder::TempFolder(const Path& parent, std::string_view prefix) {
  make_folders(parent);
  auto lock = create_scratch(absolute_path(parent), prefix, scratch_lock_suffix, 0600);
  if (!lock.fd) {
    throw system_failure("create a folder in", parent.native());
  }
  Path path = Path(lock.path).replace_extension();
  if (::mkdir(path.c_str(), 0700) != 0) {
    const int code = errno;
    ::unlink(lock.path.c_str());
    throw system_failure("create a folder in", parent.native(), code);
  }
  path_ = std::move(path);
  lock_ = std::move(lock.fd);
}

TempFolder::~TempFolder() {
  if (!path_.empty()) {
    std::error_code failed;
    std::filesystem::remove_all(path_, failed);
    lock_ = Fd();
    if (!failed) {
      ::unlink((path_ += scratch_lock_suffix).c_str());
    }
  }
}

void reclaim_temp_folders() { reclaim_scratch(temp_folders_parent(), temp_folder_prefix); }

} // namespace cupack::base
