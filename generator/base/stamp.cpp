#include "base/stamp.hpp"

#include "base/format.hpp"
#include "base/interrupt.hpp"

#include <chrono>
#include <cstdint>
#include <ctime>
#include <string>
#include <sys/stat.h>

namespace cupack::base {
namespace {

constexpr std::int64_t second_ns = 1'000'000'000;

std::int64_t nanoseconds(const timespec& time) { return time.tv_sec * second_ns + time.tv_nsec; }

} // namespace

Stamp Stamp::of(const char* path) {
  struct stat status {};
  if (::stat(path, &status) != 0) {
    return {};
  }
  if (!S_ISREG(status.st_mode)) {
    return {.kind = Kind::other};
  }
  return {Kind::file, status.st_ino, static_cast<std::uint64_t>(status.st_size),
          nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

void wait_out_tick(const Stamp& stamp) {
  // Some file systems keep whole seconds. A time far ahead comes from a file server's clock, and is
  // not waited for.
  const std::int64_t tick = stamp.changed_ns % second_ns == 0 ? second_ns : 1;
  for (;;) {
    const std::int64_t left = stamp.changed_ns + tick - file_clock_ns();
    if (left <= 0 || left > tick + second_ns / 10) {
      return;
    }
    sleep_for(std::chrono::milliseconds(1));
  }
}

Stamp Stamp::settled(const Path& path) {
  const Stamp stamp = of(path);
  wait_out_tick(stamp);
  return stamp;
}

std::string Stamp::text() const {
  return is_file() ? fmt::format("{:x}.{:x}.{:x}.{:x}", inode, size, modified_ns, changed_ns)
                   : std::string(kind == Kind::absent ? "-" : "+");
}

std::int64_t file_clock_ns() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return nanoseconds(now);
}

std::int64_t precise_clock_ns() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  return nanoseconds(now);
}

} // namespace cupack::base
