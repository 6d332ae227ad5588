// A package's files lie in folders that it shares with others, so no one rename can swap them all.
// A commit gets the same effect through a symbolic link:
//
//   1. work/new holds the staged files, work/old hard links to the files that will change, and
//      work/current points at old.
//   2. Each path that will change is replaced by a link to work/current/<path>. It reads as before;
//      for a file that is only in new, the link leads nowhere, which reads as absent.
//   3. work/current is pointed at new. This is the commit.
//   4. Each link is replaced by the file that it shows, manifests last, or removed.
//
// Step 4 is also the recovery, whichever way work/current points, and the two trees are its only
// record. Where there are no symbolic links, a marker file stands in for steps 2 and 3: the change
// is then not atomic, but the next run still finishes it.

#include "install/transaction.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "package/layout.hpp"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cupack::install {
namespace {

namespace fs = std::filesystem;
using base::Path;
using Paths = std::vector<std::string>;

constexpr std::string_view work_name = ".cupack-transaction";
/// What a file is called, beside its place, just before it is renamed into it.
constexpr std::string_view swap_name = ".cupack-swap";
/// A disk takes many syncs at once in about the time of one.
constexpr unsigned sync_threads = 16;

void remove_file(const Path& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT && errno != ENOTDIR) {
    throw base::system_failure("remove", path.native());
  }
}

/// Other users read a prefix, whatever the installer's umask.
void make_public_folders(const Path& folder) {
  if (base::is_folder(folder)) {
    return;
  }
  make_public_folders(folder.parent_path());
  base::make_folders(folder);
  std::error_code ignored;
  fs::permissions(folder, fs::perms(0755), fs::perm_options::add, ignored);
}

/// Relative to `tree`.
Paths files_under(const Path& tree) {
  Paths paths;
  if (base::is_folder(tree)) {
    for (const auto& entry : fs::recursive_directory_iterator(tree)) {
      if (entry.is_regular_file()) {
        paths.push_back(entry.path().native().substr(tree.native().size() + 1));
      }
    }
  }
  return paths;
}

Paths changing_paths(const Path& work) {
  std::set<std::string> all;
  for (const char* side : {"old", "new"}) {
    const auto files = files_under(work / side);
    all.insert(files.begin(), files.end());
  }
  Paths paths(all.begin(), all.end());
  std::stable_partition(paths.begin(), paths.end(), [](const std::string& path) {
    return Path(path).filename() != package::manifest_file;
  });
  return paths;
}

void sync_all(const std::vector<Path>& paths) {
  base::parallel_for(paths.size(), sync_threads, [&](std::size_t i) { base::sync_path(paths[i]); });
}

/// `root` and every folder between it and those files.
std::vector<Path> folders_of(const Path& root, const Paths& paths) {
  std::set<std::string> relative;
  for (const auto& path : paths) {
    for (auto end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
      relative.insert(path.substr(0, end));
    }
  }
  std::vector<Path> folders{root};
  for (const auto& folder : relative) {
    folders.push_back(root / folder);
  }
  std::erase_if(folders, [](const Path& folder) { return !base::is_folder(folder); });
  return folders;
}

/// A hard link, or where that cannot be, such as across file systems, a copy.
void duplicate(const Path& from, const Path& to) {
  if (::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW) == 0) {
    return;
  }
  std::error_code code;
  if (!fs::copy_file(from, to, code)) {
    throw base::system_failure("write", to.native(), code.value());
  }
  base::sync_path(to);
}

void replace_with_link(const Path& place, const Path& target) {
  const Path swap = place.parent_path() / swap_name;
  if (::symlink(target.c_str(), swap.c_str()) != 0) {
    throw base::system_failure("write", place.native());
  }
  base::rename_path(swap, place);
}

bool is_our_link(const Path& place, const std::string& path) {
  std::error_code ignored;
  return fs::read_symlink(place, ignored)
      .native()
      .ends_with(fmt::format("{}/current/{}", work_name, path));
}

/// Removes the folders that a package had to itself, once they are empty.
void prune(const Path& prefix, const std::string& path) {
  const auto is_private = [](const std::string& folder) {
    return folder.starts_with(package::packages_folder) || folder.starts_with("include/");
  };
  for (Path folder = Path(path).parent_path(); is_private(folder.native());
       folder = folder.parent_path()) {
    if (::rmdir((prefix / folder).c_str()) != 0 && errno != ENOENT) {
      return;
    }
  }
}

} // namespace

Transaction::Transaction(const Path& prefix)
    : prefix_(base::absolute_path(prefix)), work_(prefix_ / work_name) {
  for (;;) {
    for (Path folder = prefix_; !base::is_folder(folder); folder = folder.parent_path()) {
      created_.push_back(folder);
    }
    make_public_folders(prefix_);
    if (auto lock = os::FileLock::try_acquire(prefix_ / ".")) {
      lock_.emplace(std::move(*lock));
      break;
    }
    base::sleep_for(std::chrono::milliseconds(10));
  }
  finish_pending();
}

Transaction::~Transaction() {
  try {
    finish_pending();
  } catch (const std::exception&) {
    // The prefix is still consistent through the links, and the next run tries again.
  }
  for (const auto& folder : created_) {
    ::rmdir(folder.c_str());
  }
}

Path Transaction::staging() {
  make_public_folders(work_ / "new");
  return work_ / "new";
}

void Transaction::commit(const std::set<std::string>& removed) {
  const Paths staged = files_under(work_ / "new");
  if (staged.empty() && removed.empty()) {
    return;
  }
  std::vector<Path> unsynced = folders_of(staging(), staged);
  std::error_code ignored;
  for (const auto& folder : unsynced) {
    fs::permissions(folder, fs::perms(0755), fs::perm_options::add, ignored);
  }
  std::set<std::string> changing = removed;
  for (const auto& path : staged) {
    changing.insert(path);
    unsynced.push_back(work_ / "new" / path);
  }
  for (const auto& path : changing) {
    if (base::is_file(prefix_ / path)) {
      make_public_folders((work_ / "old" / path).parent_path());
      duplicate(prefix_ / path, work_ / "old" / path);
    }
  }
  const Paths paths = changing_paths(work_);
  for (const auto& folder : folders_of(work_ / "old", paths)) {
    unsynced.push_back(folder);
  }
  for (const auto& folder : created_) {
    unsynced.push_back(folder.parent_path());
  }
  sync_all(unsynced);
  base::throw_if_interrupted();

  if (::symlink("old", (work_ / "current").c_str()) == 0) {
    sync_all({work_, prefix_});
    redirect(paths);
    replace_with_link(work_ / "current", "new");
  } else if (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS) {
    base::write_file(work_ / "committed", "");
  } else {
    throw base::system_failure("write in", work_.native());
  }
  created_.clear();
  base::sync_path(work_);
  finish_pending();
}

void Transaction::redirect(const Paths& paths) {
  const Path current = fs::canonical(work_) / "current";
  for (const auto& path : paths) {
    const Path folder = (prefix_ / path).parent_path();
    make_public_folders(folder);
    // Relative, so that it also holds for a reader that has the prefix mounted elsewhere.
    replace_with_link(prefix_ / path, (current / path).lexically_relative(fs::canonical(folder)));
  }
  sync_all(folders_of(prefix_, paths));
}

void Transaction::finish_pending() {
  if (!base::is_folder(work_)) {
    return;
  }
  const bool without_links = base::is_file(work_ / "committed");
  if (without_links || fs::is_symlink(work_ / "current")) {
    const Path side = work_ / (without_links ? "new" : "current");
    const Paths paths = changing_paths(work_);
    for (const auto& path : paths) {
      const Path place = prefix_ / path;
      const Path swap = place.parent_path() / swap_name;
      const bool pending = without_links || is_our_link(place, path);
      remove_file(swap);
      if (pending && base::is_file(side / path)) {
        make_public_folders(place.parent_path());
        duplicate(side / path, swap);
        base::rename_path(swap, place);
        remove_file(swap); // A rename between two names of one file does nothing.
      } else if (pending) {
        remove_file(place);
      }
      prune(prefix_, path);
    }
    sync_all(folders_of(prefix_, paths));
    remove_file(work_ / (without_links ? "committed" : "current"));
    base::sync_path(work_);
  }
  std::error_code code;
  fs::remove_all(work_, code);
  if (code) {
    throw base::system_failure("remove", work_.native(), code.value());
  }
}

} // namespace cupack::install
