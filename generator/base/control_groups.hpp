#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

#include <algorithm>

// Linux's control groups, by which containers and batch systems limit a process. Each `root` is
// "/" except in tests.
namespace cupack::base {

/// One of the kernel's small files. Empty if it cannot be read.
inline std::string kernel_text(const Path& path) {
  try {
    return read_file_if_present(path).value_or("");
  } catch (const Error&) {
    return {};
  }
}

struct ControlGroup {
  Path folder;
  bool unified; ///< Version 2, whose files have other names than version 1's.
};

/// This process's groups for a controller such as "cpu", and all above them. Each one's limit
/// holds.
inline std::vector<ControlGroup> control_groups(std::string_view controller, const Path& root) {
  std::vector<ControlGroup> groups;
  const auto table = kernel_text(root / "proc/self/cgroup");
  for (const auto line : lines(table)) { // "0::/a/b", or "4:cpu,cpuacct:/a/b"
    const auto path_at = line.find(":/");
    const auto names = split(line.substr(0, path_at), ":,");
    const bool unified = line.starts_with("0::/");
    if (path_at == std::string_view::npos ||
        (!unified && std::find(names.begin(), names.end(), controller) == names.end())) {
      continue;
    }
    Path folder = root / "sys/fs/cgroup" / (unified ? "" : controller);
    groups.push_back({folder, unified});
    for (const auto part : split(line.substr(path_at + 1), "/")) {
      groups.push_back({folder /= part, unified});
    }
  }
  return groups;
}

/// How many cores' worth of time the groups allow, rounded up; no_limit if they set no quota.
inline std::uint64_t cpu_quota(const Path& root) {
  std::uint64_t least = no_limit;
  for (const auto& [folder, unified] : control_groups("cpu", root)) {
    const auto text = unified ? kernel_text(folder / "cpu.max")
                              : kernel_text(folder / "cpu.cfs_quota_us") + ' ' +
                                    kernel_text(folder / "cpu.cfs_period_us");
    const auto words = split(text, " \n");
    const auto quota = words.size() == 2 ? parse_unsigned(words[0]).value_or(0) : 0;
    const auto period = words.size() == 2 ? parse_unsigned(words[1]).value_or(0) : 0;
    if (quota > 0 && period > 0) {
      least = std::min(least, (quota - 1) / period + 1);
    }
  }
  return least;
}

} // namespace cupack::base
