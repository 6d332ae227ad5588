#pragma once

#include "base/files.hpp"

#include <cstdint>

// Archives that others made: source releases and wheels.
namespace cupack::archive {

struct UnpackOptions {
  /// Whether to leave out a folder that holds everything else, as a source release has.
  bool strip_top_folder = false;
  /// Not if another archive is to go into the same folder.
  bool allow_links = true;
  std::uint64_t max_entries = 500'000;
  std::uint64_t max_bytes = 16'000'000'000;
  /// Beyond this much, an archive may also grow no more than `max_growth` times.
  std::uint64_t always_allowed_bytes = 256'000'000;
  std::uint64_t max_growth = 200;
};

/// Unpacks a zip, or a tar that is plain or in gzip, bzip2, xz or zstd, into `folder`, which must
/// hold no link. Returns `folder`, or the top folder that was stripped. Files are read-only, and
/// all have one time.
///
/// Damage, a name or link that leads outside, a device and too much data are Errors of kind
/// `untrusted`. What was unpacked until then is left for the caller to remove.
base::Path unpack(const base::Path& file, const base::Path& folder, const UnpackOptions& options);

} // namespace cupack::archive
