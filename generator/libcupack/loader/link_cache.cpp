#include "libcupack/loader/link_cache.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <cstdint>
#include <fcntl.h>
#include <string_view>
#include <sys/stat.h>
#include <tuple>
#include <unistd.h>
#include <vector>

// An entry is a checksum of the rest, the key, the log, a NUL and the cubin. The format's version
// is part of the key.
namespace cupack::loader {
namespace {

constexpr std::uint64_t size_limit = 1'000'000'000;
constexpr std::size_t checksum_size = sizeof(base::Checksum::bytes);

bool only_user_can_write(const struct stat& status) {
  return status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Examines the open file rather than the path, which could lead elsewhere a moment later.
std::optional<std::string> read_private_file(const base::Path& path) {
  const base::Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status {};
  if (!fd || ::fstat(fd.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      !only_user_can_write(status) || static_cast<std::uint64_t>(status.st_size) > size_limit) {
    return std::nullopt;
  }
  std::string bytes(status.st_size, '\0');
  if (TEMP_FAILURE_RETRY(::read(fd.get(), bytes.data(), bytes.size())) != status.st_size) {
    return std::nullopt;
  }
  ::futimens(fd.get(), nullptr); // trim() evicts the oldest first.
  return bytes;
}

} // namespace

LinkCache::LinkCache(const base::Path& folder)
    : folder_(folder / fmt::format("link-{}", ::geteuid())) {}

bool LinkCache::is_private() const {
  struct stat status {};
  return ::lstat(folder_.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         only_user_can_write(status);
}

std::optional<LinkOutput> LinkCache::find(const base::Sha256& key) const {
  const auto entry = is_private() ? read_private_file(folder_ / key.hex()) : std::nullopt;
  if (!entry || entry->size() < checksum_size) {
    return std::nullopt;
  }
  auto rest = std::string_view(*entry).substr(checksum_size);
  if (!entry->starts_with(base::Checksum::of(rest).view()) || !rest.starts_with(key.view())) {
    return std::nullopt;
  }
  rest.remove_prefix(key.view().size());
  const auto log = rest.substr(0, rest.find('\0'));
  return LinkOutput{std::string(rest.substr(log.size() + 1)), std::string(log)};
}

void LinkCache::store(const base::Sha256& key, const LinkOutput& output) const {
  try {
    base::make_folders(folder_.parent_path());
    ::mkdir(folder_.c_str(), S_IRWXU);
    if (!is_private()) {
      return;
    }
    const std::string rest = std::string(key.view()) + output.log + '\0' + output.cubin;
    base::write_file(folder_ / key.hex(), std::string(base::Checksum::of(rest).view()) + rest,
                     {.mode = S_IRUSR | S_IWUSR});
    trim();
  } catch (const base::Error&) {
    // A full or read-only disk costs the next run a link, and no more.
  }
}

void LinkCache::trim() const {
  std::vector<std::tuple<time_t, std::uint64_t, base::Path>> entries;
  std::uint64_t total = 0;
  for (const auto& name : base::list_folder(folder_)) {
    struct stat status {};
    if (::lstat((folder_ / name).c_str(), &status) == 0) {
      entries.emplace_back(status.st_mtime, status.st_size, folder_ / name);
      total += status.st_size;
    }
  }
  std::sort(entries.begin(), entries.end());
  for (const auto& [used, size, path] : entries) {
    if (total > size_limit && ::unlink(path.c_str()) == 0) {
      total -= size;
    }
  }
}

} // namespace cupack::loader
