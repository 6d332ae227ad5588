#include "compile/inputs/path_state.hpp"

#include <array>
#include <cerrno>
#include <sys/stat.h>

namespace cupack::compile {
namespace {

template <std::size_t Count>
std::string raw_bytes(const std::array<std::uint64_t, Count>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), sizeof numbers};
}

} // namespace

PathState PathState::of(const char* path) {
  PathState state;
  struct stat status {};
  const auto unreachable = [&] {
    state.mode = errno == ELOOP ? S_IFLNK : 0;
    return state;
  };
  if (::lstat(path, &status) != 0) {
    return unreachable();
  }
  if (S_ISLNK(status.st_mode)) {
    std::error_code gone;
    state.link = std::filesystem::read_symlink(path, gone);
    if (::stat(path, &status) != 0) {
      return unreachable();
    }
  }
  const auto nanoseconds = [](const timespec& time) {
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
  };
  state.mode = status.st_mode;
  state.device = status.st_dev;
  state.stamp = {S_ISREG(status.st_mode) ? base::Stamp::Kind::file : base::Stamp::Kind::other,
                 status.st_ino, static_cast<std::uint64_t>(status.st_size),
                 nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
  return state;
}

PathState PathState::settled(const char* path) {
  auto state = of(path);
  if (state.stamp.is_file()) {
    base::wait_out_tick(state.stamp);
  }
  return state;
}

bool PathState::is_folder() const { return S_ISDIR(mode); }

std::string PathState::signature(bool with_listing) const {
  if (mode == 0) {
    return link;
  }
  const auto details = stamp.is_file() || with_listing ? version_answer(stamp) : "";
  return raw_bytes(std::array{mode, stamp.inode}) + details + link;
}

std::string type_answer(std::uint64_t mode) {
  return mode == 0 ? "" : S_ISREG(mode) ? "file" : S_ISDIR(mode) ? "folder" : "other";
}

std::string version_answer(const base::Stamp& stamp) {
  return raw_bytes(std::array{stamp.inode, stamp.size,
                              static_cast<std::uint64_t>(stamp.modified_ns),
                              static_cast<std::uint64_t>(stamp.changed_ns)});
}

} // namespace cupack::compile
