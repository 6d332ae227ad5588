#pragma once

#include "base/files.hpp"

#include <cstdint>
#include <string>

namespace cupack::base {

/// What stat says of a path. It includes the inode's change time, which no program can set back,
/// so an equal stamp means equal contents, provided that the earlier one came from settled().
struct Stamp {
  enum class Kind : std::uint8_t { absent, file, other };

  Kind kind = Kind::absent;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t modified_ns = 0;
  std::int64_t changed_ns = 0;

  /// Follows links. Of anything but a regular file, only the kind is kept.
  static Stamp of(const char* path);
  static Stamp of(const Path& path) { return of(path.c_str()); }
  /// Like of(), but returns only after the clock tick in which the file last changed. Until then
  /// the file could change again and keep its stamp.
  static Stamp settled(const Path& path);

  bool is_file() const { return kind == Kind::file; }
  std::string text() const;
  bool operator==(const Stamp&) const = default;
};

/// The waiting of Stamp::settled, for a stamp that has been taken already.
void wait_out_tick(const Stamp& stamp);

/// The coarse clock that file times come from: no later change gets an earlier time than this.
std::int64_t file_clock_ns();
/// No change so far has a later time than this. Since Linux 6.13 one may be ahead of the coarse
/// clock.
std::int64_t precise_clock_ns();

} // namespace cupack::base
