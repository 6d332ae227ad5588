#pragma once

#include "base/files.hpp"
#include "base/reporter.hpp"

// Whole-cache operations. All are safe beside running builds, to which a removed file is a miss.
namespace cupack::cache {

struct Usage {
  std::uint64_t entries = 0;
  std::uint64_t blobs = 0;
  std::uint64_t other_files = 0; ///< Downloads, and notes on this machine.
  std::uint64_t bytes = 0;
};

Usage measure(const base::Path& folder);

struct Collection {
  Usage removed{};
  Usage kept{};
};

/// Removes the least recently used files until at most `max_bytes` are left.
Collection collect_garbage(const base::Path& folder, std::uint64_t max_bytes);

struct Verification {
  std::uint64_t checked = 0;
  std::vector<base::Path> damaged{}; ///< And now removed.
};

/// Checks every entry and blob against its name, and removes the damaged ones.
Verification verify(const base::Path& folder);

struct Import {
  std::uint64_t imported = 0;
  std::uint64_t present = 0;
  std::uint64_t rejected = 0; ///< Damaged, or lacking a blob.
};

/// Copies the records of another cache folder that are whole, with their blobs.
Import import_from(const base::Path& other, const base::Path& folder);

/// "500M", "10G", "2GiB" or a number of bytes. Anything else is a usage Error.
std::uint64_t parse_size(std::string_view text);
/// CUPACK_CACHE_MAX_SIZE, or 10 GB.
std::uint64_t max_size();

} // namespace cupack::cache
