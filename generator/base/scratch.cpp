#include "base/scratch.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

#include <array>
#include <atomic>
#include <ctime>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace cupack::base {
namespace {

constexpr std::size_t machine_digits = 8;
constexpr std::size_t random_digits = 16;
constexpr std::time_t day_seconds = 86'400;

/// cupack 1.0 wrote the random digits alone.
bool is_scratch_id(std::string_view id) {
  return (id.size() == machine_digits + random_digits || id.size() == random_digits) &&
         from_hex(id).has_value();
}

void reclaim_one(const Path& path, bool made_here) {
  struct stat status {};
  const bool exists = ::lstat(path.c_str(), &status) == 0;
  const bool is_plain = exists && S_ISREG(status.st_mode);
  if (exists && !is_plain && (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid())) {
    return;
  }
  const Path lock = is_plain ? path : Path(path.native() + std::string(scratch_lock_suffix));
  const Fd fd(::open(lock.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  // Shared, since NFS grants no other kind to a reader.
  const bool unlocked = fd && ::flock(fd.get(), LOCK_SH | LOCK_NB) == 0;
  if (fd && !unlocked && errno == EWOULDBLOCK) {
    return;
  }
  if ((made_here && unlocked) || is_a_day_old(exists ? path : lock)) {
    std::error_code failed;
    std::filesystem::remove_all(path, failed);
    if (!failed && !is_plain) {
      ::unlink(lock.c_str());
    }
  }
}

/// Spares a process that writes many files in a folder from listing it for each. A collision in the
/// table only costs another listing.
bool is_first_visit(const Path& folder, std::string_view prefix) {
  static std::array<std::atomic<std::size_t>, 1024> visited{};
  const auto hash = std::hash<std::string>()(folder.native() + std::string(prefix));
  return visited.at(hash % visited.size()).exchange(hash) != hash;
}

} // namespace

std::string machine_tag() {
  utsname machine{};
  ::uname(&machine);
  return Checksum::of(machine.nodename).hex().substr(0, machine_digits);
}

bool is_a_day_old(const Path& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 && status.st_mtime + day_seconds < std::time(nullptr);
}

ScratchFile create_scratch(const Path& folder, std::string_view prefix, std::string_view suffix,
                           unsigned mode) {
  if (is_first_visit(folder, prefix)) {
    reclaim_scratch(folder, prefix);
  }
  for (;;) {
    ScratchFile file{folder /
                     fmt::format("{}{}{}{}", prefix, machine_tag(), random_name(), suffix)};
    file.fd = Fd(::open(file.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file.fd) {
      return file;
    }
    // Until it is locked, someone may take it for abandoned. Then another name is tried.
    const bool taken = ::flock(file.fd.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!taken && (::access(file.path.c_str(), F_OK) == 0 || errno != ENOENT)) {
      return file;
    }
    ::unlink(file.path.c_str());
  }
}

void reclaim_scratch(const Path& folder, std::string_view prefix) {
  std::vector<std::string> names;
  try {
    names = list_folder(folder);
  } catch (const Error&) {
    return; // A folder that can be written but not listed.
  }
  for (const std::string_view name : names) {
    if (!name.starts_with(prefix)) {
      continue;
    }
    auto id = name.substr(prefix.size());
    id.remove_suffix(id.ends_with(scratch_lock_suffix) ? scratch_lock_suffix.size() : 0);
    if (is_scratch_id(id)) {
      reclaim_one(folder / std::string(prefix).append(id),
                  id.size() > random_digits && id.starts_with(machine_tag()));
    }
  }
}

} // namespace cupack::base
