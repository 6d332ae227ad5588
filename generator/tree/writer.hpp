#pragma once

#include "os/file_lock.hpp"
#include "package/inputs_lock.hpp"
#include "package/manifest.hpp"

#include <mutex>
#include <set>

namespace cupack::tree {

/// Writes a package tree. Files gather in a hidden folder, and the tree is untouched until
/// commit(). A file whose contents stay the same keeps its time. Files that no earlier manifest of
/// this package lists are never replaced or removed.
class TreeWriter {
public:
  TreeWriter(const base::Path& tree, std::string name);

  /// Thread-safe.
  void add(const std::string& path, std::string_view part, std::string_view bytes,
           bool executable = false);
  /// Takes back a file that was added.
  void drop(const std::string& path);

  /// For what must agree with the tree, whichever of several builds into it is the last. Both are
  /// called while those others are locked out.
  struct Hooks {
    /// Gets the folder that holds the whole new tree. If it throws, the old tree stays.
    std::function<void(const package::Manifest&, const base::Path& staged)> before_replacing;
    std::function<void(const package::Manifest&)> after_replacing;
  };

  /// Adds the files that are made from the manifest and the lock (see is_generated), lists all
  /// files in the manifest, and puts the tree in place. Returns that manifest.
  package::Manifest commit(package::Manifest manifest, const package::InputsLock& lock,
                           const Hooks& hooks = {});

private:
  std::set<std::string> owned_files() const;
  bool holds_only(const std::set<std::string>& files) const;
  bool tree_has_staged_files() const;
  bool exchange() const;
  void move_into_place(const std::set<std::string>& owned) const;
  bool stage(const std::string& path, std::string_view bytes, bool executable) const;

  base::Path tree_;
  std::string name_;
  std::optional<base::TempFolder> staging_;
  std::optional<os::FileLock> staging_lock_;
  base::Path staged_;
  bool staged_beside_ = false; ///< The staging folder is next to the tree, not within it.

  std::mutex mutex_;
  std::map<std::string, package::File> files_;
  bool changed_ = false;
};

/// Whether commit() writes this file itself: inputs.lock, config.h, kernels.hpp or the .pc file.
bool is_generated(const package::Manifest& manifest, std::string_view path);

} // namespace cupack::tree
