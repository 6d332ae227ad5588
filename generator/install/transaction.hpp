#pragma once

#include "os/file_lock.hpp"

#include <set>

namespace cupack::install {

/// Changes any number of files in a prefix at one instant. Whenever the process dies, a reader
/// finds all the old files or all the new ones, and the next Transaction tidies up.
class Transaction {
public:
  /// Makes the prefix if need be, and waits until nobody else is changing it.
  explicit Transaction(const base::Path& prefix);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  /// Without a commit, leaves the prefix as it was, or absent if it was absent.
  ~Transaction();

  const base::Path& prefix() const { return prefix_; }
  /// The tree to write new files into. Made on first use.
  base::Path staging();
  base::Path staged(const std::string& path) const { return work_ / "new" / path; }
  /// Puts all that is staged in place and deletes `removed`, durably.
  void commit(const std::set<std::string>& removed);

private:
  /// Turns every link that a commit left into the file that it shows, and drops the work folder.
  void finish_pending();
  /// Replaces each path with a link through work/current: step 2 in transaction.cpp.
  void redirect(const std::vector<std::string>& paths);

  base::Path prefix_;
  base::Path work_;
  std::vector<base::Path> created_; ///< The prefix and its parents, as far as they were missing.
  std::optional<os::FileLock> lock_;
};

} // namespace cupack::install
