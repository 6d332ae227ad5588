#include "os/memory.hpp"

#include "base/control_groups.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <malloc.h>

namespace cupack::os {
namespace {

/// The number after `label` in a table of the kernel's.
std::optional<std::uint64_t> figure(const base::Path& path, std::string_view label) {
  const auto text = base::kernel_text(path);
  const auto words = base::split(text, " :\n");
  const auto found = std::find(words.begin(), words.end(), label);
  return words.end() - found > 1 ? base::parse_unsigned(found[1]) : std::nullopt;
}

} // namespace

std::uint64_t available_memory(const base::Path& root) {
  const auto kibibytes = figure(root / "proc/meminfo", "MemAvailable");
  std::uint64_t least = kibibytes ? *kibibytes << 10 : base::no_limit;
  for (const auto& [folder, unified] : base::control_groups("memory", root)) {
    const auto text =
        base::kernel_text(folder / (unified ? "memory.max" : "memory.limit_in_bytes"));
    if (const auto limit = base::parse_unsigned(base::trim(text))) {
      // The page cache counts towards a group's use but gives way, so only anonymous memory is
      // taken off.
      const auto used = figure(folder / "memory.stat", unified ? "anon" : "total_rss");
      least = std::min(least, *limit - std::min(*limit, used.value_or(0)));
    }
  }
  return least;
}

void grow_heaps_in_large_steps() {
  ::mallopt(M_TOP_PAD, 4 << 20);
  // That stops glibc from adapting these two, and each preprocessed text would get fresh pages.
  ::mallopt(M_MMAP_THRESHOLD, 8 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 16 << 20);
}

} // namespace cupack::os
