#include "os/memory.hpp"

#include "base/error.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace cupack::os {
namespace {

std::string text_of(const base::Path& path) {
  try {
    return base::read_file_if_present(path).value_or("");
  } catch (const base::Error&) {
    return {};
  }
}

/// The number after `label` in a table of the kernel's.
std::optional<std::uint64_t> figure(const base::Path& path, std::string_view label) {
  const auto text = text_of(path);
  const auto words = base::split(text, " :\n");
  const auto found = std::find(words.begin(), words.end(), label);
  return words.end() - found > 1 ? base::parse_unsigned(found[1]) : std::nullopt;
}

/// The page cache counts towards a group's use but gives way, so only anonymous memory is taken
/// off.
std::uint64_t left_in_groups(const base::Path& mount, base::Path group, bool unified) {
  std::uint64_t least = base::no_limit;
  for (;; group = group.parent_path()) {
    const auto text = text_of(mount / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
    if (const auto limit = base::parse_unsigned(base::trim(text))) {
      const auto used = figure(mount / group / "memory.stat", unified ? "anon" : "total_rss");
      least = std::min(least, *limit - std::min(*limit, used.value_or(0)));
    }
    if (group.empty()) {
      return least;
    }
  }
}

} // namespace

std::uint64_t available_memory(const base::Path& root) {
  const auto kibibytes = figure(root / "proc/meminfo", "MemAvailable");
  std::uint64_t least = kibibytes ? *kibibytes << 10 : base::no_limit;
  const auto groups = text_of(root / "proc/self/cgroup");
  for (const auto line : base::lines(groups)) {
    const bool unified = line.starts_with("0::/");
    if (unified || base::contains(line, ":memory:/")) {
      const auto mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
      least = std::min(least, left_in_groups(mount, line.substr(line.find(":/") + 2), unified));
    }
  }
  return least;
}

} // namespace cupack::os
