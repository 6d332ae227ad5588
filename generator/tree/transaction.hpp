#pragma once

#include "base/reporter.hpp"
#include "os/file_lock.hpp"

#include <set>

namespace cupack::tree {

struct TransactionOptions {
  bool durable = true;    ///< Whether a commit also outlasts a power cut.
  bool is_prefix = false; ///< Other users read a prefix, so its folders ignore the umask.
};

/// Changes any number of files in a folder at one instant. Whenever the process dies, a reader
/// finds all the old files or all the new ones, and the next Transaction tidies up.
class Transaction {
public:
  /// Makes the folder if need be, and waits until nobody else is changing it.
  Transaction(const base::Path& root, base::Reporter& reporter, TransactionOptions options = {});
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  /// Without a commit, leaves the folder as it was, or absent if it was absent.
  ~Transaction();

  /// Whether one is running in `root`, or was killed there.
  static bool has_traces(const base::Path& root);

  const base::Path& root() const { return root_; }
  /// The tree to write new files into. Made on first use.
  base::Path staging();
  base::Path staged(const std::string& path) const { return work_ / "new" / path; }

  /// What would keep a new file from `path` once the `removed` files are gone: something at that
  /// path, a file in a folder there, or a file in place of one of its folders.
  std::optional<std::string> obstacle(const std::string& path,
                                      const std::set<std::string>& removed) const;

  /// Puts all that is staged in place and deletes `removed`. A staged file replaces a file, and
  /// must meet no other obstacle. Trouble that comes after the change is made is only a warning.
  void commit(const std::set<std::string>& removed);

private:
  using Paths = std::vector<std::string>;

  void create_folders(const base::Path& folder) const;
  void sync(const std::vector<base::Path>& paths) const;
  void duplicate(const base::Path& from, const base::Path& to) const;
  /// The steps in transaction.cpp: 1, 2 and 4.
  Paths prepare(const Paths& staged, const std::set<std::string>& removed);
  void redirect(const Paths& paths);
  void finish_pending();

  base::Path root_;
  base::Path work_;
  base::Reporter& reporter_;
  TransactionOptions options_;
  std::vector<base::Path> created_; ///< The root and its parents, as far as they were missing.
  std::optional<os::FileLock> lock_;
};

} // namespace cupack::tree
