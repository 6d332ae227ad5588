#include "base/files.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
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
    : path_(std::move(path)), temporary_(folder_of(path_) / (".cupack-tmp-" + random_name())),
      options_(options) {
  const auto create = [&] {
    return Fd(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, options.mode));
  };
  fd_ = create();
  if (!fd_ && errno == ENOENT) {
    make_folders(folder_of(path_));
    fd_ = create();
  }
  if (!fd_) {
    throw system_failure("create", path_.native());
  }
}

AtomicFile::~AtomicFile() {
  if (fd_) {
    ::unlink(temporary_.c_str());
  }
}

void AtomicFile::write(std::string_view bytes) { write_all(fd_, bytes, path_); }

void AtomicFile::commit() {
  if (options_.durable && ::fsync(fd_.get()) != 0) {
    throw system_failure("write", path_.native());
  }
  rename_path(temporary_, path_);
  fd_ = Fd();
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
  AtomicFile file(path, options);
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
  const Path normal = std::filesystem::absolute(path.empty() ? "." : path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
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

TempFolder::TempFolder() : TempFolder(variable("TMPDIR").value_or("/tmp"), "cupack-") {}

TempFolder::TempFolder(const Path& parent, std::string_view prefix) {
  make_folders(parent);
  Path path = absolute_path(parent) / (std::string(prefix) + random_name());
  if (::mkdir(path.c_str(), 0700) != 0) {
    throw system_failure("create a folder in", parent.native());
  }
  path_ = std::move(path);
}

TempFolder::~TempFolder() {
  if (!path_.empty()) {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
}

} // namespace cupack::base
