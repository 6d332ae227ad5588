#pragma once

#include "base/reporter.hpp"
#include "compile/path_map.hpp"

#include <mutex>
#include <set>

namespace cupack::compile {

/// Shows each of the compilers' messages once, however many targets and sources gave it, with paths
/// that lead to the files from the user's folder. Thread-safe.
class Diagnostics {
public:
  Diagnostics(const PathMap& paths, base::Reporter& reporter);

  /// `text` names files as PathMap does. `source` replaces the names of the steps' own files.
  void show(std::string_view text, std::string_view source);

private:
  std::string locate(std::string_view line) const;

  const PathMap& paths_;
  base::Reporter& reporter_;
  base::Path way_to_root_;
  std::mutex mutex_;
  std::set<std::string> shown_;
};

} // namespace cupack::compile
