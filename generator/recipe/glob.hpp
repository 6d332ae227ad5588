#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

#include <set>

namespace cupack::recipe {

/// Finds files by patterns with '*', '?', '[...]' and '**'. Wildcards skip hidden names, and '**'
/// does not enter links to folders, build folders or package trees.
class Globber {
public:
  explicit Globber(base::Path root) : root_(std::move(root)) {}

  /// The matching files, sorted and relative to the root. A name that exists is taken as it is.
  /// Links that lead to one folder in too many ways are a usage Error.
  base::Strings match(const std::string& pattern);
  /// The folders that matching has looked in. A file added to one of them may change a match.
  const std::set<base::Path>& folders_listed() const { return listed_; }

private:
  struct Search;
  void walk(const base::Path& at, std::size_t next, Search& search);

  base::Path root_;
  std::set<base::Path> listed_;
};

/// The folders of a pattern before its first wildcard.
base::Path fixed_folder(const std::string& pattern);

} // namespace cupack::recipe
