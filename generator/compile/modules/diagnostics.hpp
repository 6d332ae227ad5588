#pragma once

#include "base/reporter.hpp"
#include "compile/inputs/path_map.hpp"

#include <mutex>
#include <set>

namespace cupack::compile {

/// Shows each of the compilers' messages once, however many targets and sources gave it, with paths
/// that lead to the files from the user's folder. Thread-safe.
class Diagnostics {
public:
  Diagnostics(const PathMap& paths, base::Reporter& reporter);

  /// `text` has portable paths. `source` is shown in place of the names of scratch files.
  void show(std::string_view text, std::string_view source);

private:
  /// Makes the path in a message lead to the file from the working folder.
  std::string with_usable_path(std::string_view line) const;
  /// Spells out portable paths and the scratch files' names, and no text that only looks like them.
  std::string with_local_names(std::string_view line, const std::string& source_name) const;

  const PathMap& paths_;
  base::Reporter& reporter_;
  base::Path way_to_root_;
  std::mutex mutex_;
  std::set<std::string> shown_;
};

} // namespace cupack::compile
