#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "recipe/outside.hpp"

#include <set>

namespace cupack::recipe {

/// A pattern begins in an external whose folder cannot be had.
class MissingExternal : public base::Error {
public:
  explicit MissingExternal(const base::Error& cause) : Error(cause) {}
};

/// Finds files by patterns with '*', '?', '[...]' and '**'. Wildcards skip hidden names, and '**'
/// does not enter links to folders, build folders or package trees.
class Globber {
public:
  /// Gives the folder that "<external:NAME>" stands for, or throws.
  using FolderOf = std::function<base::Path(const std::string& external)>;

  explicit Globber(base::Path root, FolderOf folder_of = {})
      : root_(std::move(root)), folder_of_(std::move(folder_of)) {}

  /// The matching files, sorted and relative to the root. A name that exists is taken as it is.
  /// Links that lead to one folder in too many ways are a usage Error.
  base::Strings match(const std::string& pattern);
  /// The folders that matching has looked in. A file added to one of them may change a match.
  const std::set<base::Path>& folders_listed() const { return listed_; }

private:
  struct Search;
  void walk(const base::Path& at, std::size_t next, Search& search);

  base::Strings match_in_external(const ExternalPath& pattern);

  base::Path root_;
  FolderOf folder_of_;
  std::set<base::Path> listed_;
};

/// The folders of a pattern before its first wildcard.
base::Path fixed_folder(const std::string& pattern);

} // namespace cupack::recipe
