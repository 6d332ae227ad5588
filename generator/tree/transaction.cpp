// A package's files lie in folders that it shares with others, so no one rename can swap them all.
// A commit gets the same effect through a symbolic link:
//
//   1. work/new holds the staged files, work/old hard links to the files that will change, and
//      work/current points at old.
//   2. Each path that will change is replaced by a link to work/current/<path>. It reads as before;
//      for a file that is only in new, the link leads nowhere, which reads as absent. A path that
//      is a file on one side and a folder on the other gets one link for all that is below it.
//   3. work/current is pointed at new. This is the commit.
//   4. Each link is replaced by what it shows, manifests and indexes last, or removed.
//
// Step 4 is also the recovery, whichever way work/current points, and the two trees are its only
// record. Where there are no symbolic links, a marker file stands in for steps 2 and 3: the change
// is then not atomic, but the next run still finishes it.

#include "tree/transaction.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/parallel.hpp"
#include "package/layout.hpp"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cupack::tree {
namespace {

namespace fs = std::filesystem;
using base::Path;

constexpr std::string_view work_name = ".cupack-transaction";
/// What a file or folder is called, beside its place, just before it is renamed into it.
constexpr std::string_view swap_name = ".cupack-swap";
/// What it replaces is called this, where the two cannot be exchanged in one step.
constexpr std::string_view aside_name = ".cupack-aside";
/// A disk takes many syncs at once in about the time of one.
constexpr unsigned sync_threads = 16;

/// Does not follow a link. What cannot be examined is of type `none`.
fs::file_type type_at(const Path& path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored).type();
}

bool is_there(const Path& path) { return fs::exists(fs::file_status(type_at(path))); }

/// Asks nothing of the folder's permissions if there is nothing to remove.
void remove_if_there(const Path& path) {
  std::error_code code;
  if (is_there(path)) {
    fs::remove_all(path, code);
  }
  if (code) {
    throw base::system_failure("remove", path.native(), code.value());
  }
}

/// All but the folders, relative to `tree`.
base::Strings files_under(const Path& tree) {
  base::Strings paths;
  if (base::is_folder(tree)) {
    for (const auto& entry : fs::recursive_directory_iterator(tree)) {
      if (entry.is_symlink() || !entry.is_directory()) {
        paths.push_back(entry.path().native().substr(tree.native().size() + 1));
      }
    }
  }
  return paths;
}

/// "a" and "a/b" for "a/b/c".
base::Strings folders_above(const std::string& path) {
  base::Strings folders;
  for (auto end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    folders.push_back(path.substr(0, end));
  }
  return folders;
}

base::Strings changing_paths(const Path& work) {
  std::set<std::string> all;
  for (const char* side : {"old", "new"}) {
    const auto files = files_under(work / side);
    all.insert(files.begin(), files.end());
  }
  base::Strings paths;
  std::copy_if(all.begin(), all.end(), std::back_inserter(paths), [&](const std::string& path) {
    const auto above = folders_above(path);
    return std::none_of(above.begin(), above.end(),
                        [&](const std::string& folder) { return all.contains(folder); });
  });
  std::stable_partition(paths.begin(), paths.end(), [](const std::string& path) {
    return Path(path).filename() != package::manifest_file && !path.ends_with(".index.json");
  });
  return paths;
}

/// `root` and every folder between it and those files, as far as they can be opened.
std::vector<Path> folders_of(const Path& root, const base::Strings& paths) {
  std::set<std::string> relative;
  for (const auto& path : paths) {
    const auto above = folders_above(path);
    relative.insert(above.begin(), above.end());
  }
  std::vector<Path> folders{root};
  for (const auto& folder : relative) {
    folders.push_back(root / folder);
  }
  std::erase_if(folders, [](const Path& folder) {
    return !base::is_folder(folder) || ::access(folder.c_str(), R_OK) != 0;
  });
  return folders;
}

/// Puts the swap file beside `place` there. rename(2) cannot if either is a folder.
void swap_into(const Path& place) {
  const Path swap = place.parent_path() / swap_name;
  const Path aside = place.parent_path() / aside_name;
  const auto folder = fs::file_type::directory;
  if (!is_there(place) || (type_at(place) != folder && type_at(swap) != folder)) {
    base::rename_path(swap, place);
  } else if (::renameat2(AT_FDCWD, swap.c_str(), AT_FDCWD, place.c_str(), RENAME_EXCHANGE) != 0) {
    base::rename_path(place, aside);
    base::rename_path(swap, place);
    remove_if_there(aside);
  }
  // After an exchange, or a rename between two names of one file, which does nothing.
  remove_if_there(swap);
}

void replace_with_link(const Path& place, const Path& target) {
  if (::symlink(target.c_str(), (place.parent_path() / swap_name).c_str()) != 0) {
    throw base::system_failure("write", place.native());
  }
  swap_into(place);
}

bool is_our_link(const Path& place) {
  std::error_code ignored;
  return base::contains(fs::read_symlink(place, ignored).native(),
                        fmt::format("{}/current/", work_name));
}

/// Removes the folders that a package had to itself, once they are empty.
void prune(const Path& root, const std::string& path) {
  const auto is_private = [](const std::string& folder) {
    return folder.starts_with(package::packages_folder) || folder.starts_with("include/");
  };
  for (Path folder = Path(path).parent_path(); is_private(folder.native());
       folder = folder.parent_path()) {
    if (::rmdir((root / folder).c_str()) != 0 && errno != ENOENT) {
      return;
    }
  }
}

void check_writable(const Path& place) {
  Path folder = place.parent_path();
  while (!base::is_folder(folder)) {
    folder = folder.parent_path();
  }
  if (::access(folder.c_str(), W_OK | X_OK) != 0) {
    throw base::system_failure("write", place.native());
  }
}

} // namespace

Transaction::Transaction(const Path& root, base::Reporter& reporter, TransactionOptions options)
    : root_(base::absolute_path(root)), work_(root_ / work_name), reporter_(reporter),
      options_(options) {
  while (!lock_) {
    for (Path folder = root_; !base::is_folder(folder); folder = folder.parent_path()) {
      created_.push_back(folder);
    }
    create_folders(root_);
    try {
      lock_.emplace(os::FileLock::acquire_even_if_full(root_ / "."));
    } catch (const base::Error& error) {
      // Whoever made the folder removes it again if their change fails.
      if (error.kind() == base::ErrorKind::interrupted || base::is_folder(root_)) {
        throw;
      }
    }
  }
  finish_pending();
}

Transaction::~Transaction() {
  try {
    finish_pending();
  } catch (const std::exception&) {
    // The folder is still consistent through the links, and the next run tries again.
  }
  lock_.reset();
  for (const auto& folder : created_) {
    ::rmdir(folder.c_str());
  }
}

bool Transaction::has_traces(const Path& root) {
  return is_there(root / work_name) || is_there(root / os::folder_lock_name);
}

void Transaction::create_folders(const Path& folder) const {
  if (base::is_folder(folder)) {
    return;
  }
  if (const Path real = base::real_path(folder); real != folder) {
    create_folders(real); // It may be a link to a folder that is yet to be made.
    return;
  }
  create_folders(folder.parent_path());
  base::make_folders(folder);
  if (std::error_code ignored; options_.is_prefix) {
    fs::permissions(folder, fs::perms(0755), fs::perm_options::add, ignored);
  }
}

void Transaction::sync(const std::vector<Path>& paths) const {
  if (!options_.durable) {
    return;
  }
  // Undoing a change must not be interrupted, and parallel_for() would be.
  if (base::interrupted()) {
    std::for_each(paths.begin(), paths.end(), base::sync_path);
  } else {
    base::parallel_for(paths.size(), sync_threads,
                       [&](std::size_t i) { base::sync_path(paths[i]); });
  }
}

/// A hard link, or where that cannot be, such as across file systems, a copy.
void Transaction::duplicate(const Path& from, const Path& to) const {
  create_folders(to.parent_path());
  if (::linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), AT_SYMLINK_FOLLOW) == 0) {
    return;
  }
  base::Fd copy = base::open_file(to, O_WRONLY | O_CREAT | O_EXCL);
  ::fchmod(copy.get(), static_cast<mode_t>(fs::status(from).permissions()));
  base::read_in_pieces(from, [&](std::string_view piece) { base::write_all(copy, piece, to); });
  copy.close(to);
  sync({to});
}

Path Transaction::staging() {
  if (lock_) {
    lock_->require_file();
  }
  create_folders(work_ / "new");
  return work_ / "new";
}

std::optional<std::string> Transaction::obstacle(const std::string& path,
                                                 const std::set<std::string>& removed) const {
  if (type_at(root_ / path) == fs::file_type::directory) {
    for (const auto& file : files_under(root_ / path)) {
      if (auto below = fmt::format("{}/{}", path, file); !removed.contains(below)) {
        return below;
      }
    }
    return std::nullopt;
  }
  if (is_there(root_ / path)) {
    return removed.contains(path) ? std::nullopt : std::optional(path);
  }
  for (const auto& folder : folders_above(path)) {
    std::error_code ignored;
    if (const auto status = fs::status(root_ / folder, ignored);
        fs::exists(status) && !fs::is_directory(status)) {
      return removed.contains(folder) ? std::nullopt : std::optional(folder);
    }
  }
  return std::nullopt;
}

Transaction::Paths Transaction::prepare(const Paths& staged, const std::set<std::string>& removed) {
  std::vector<Path> unsynced = folders_of(staging(), staged);
  for (const auto& folder : options_.is_prefix ? unsynced : std::vector<Path>()) {
    std::error_code ignored;
    fs::permissions(folder, fs::perms(0755), fs::perm_options::add, ignored);
  }
  std::set<std::string> changing = removed;
  for (const auto& path : staged) {
    changing.insert(path);
    unsynced.push_back(work_ / "new" / path);
  }
  for (const auto& path : changing) {
    if (base::is_file(root_ / path)) {
      duplicate(root_ / path, work_ / "old" / path);
    }
  }
  const auto old_folders = folders_of(work_ / "old", {changing.begin(), changing.end()});
  unsynced.insert(unsynced.end(), old_folders.begin(), old_folders.end());
  for (const auto& folder : created_) {
    unsynced.push_back(folder.parent_path());
  }
  Paths paths = changing_paths(work_);
  for (const auto& path : paths) {
    check_writable(root_ / path);
  }
  sync(unsynced);
  return paths;
}

void Transaction::commit(const std::set<std::string>& removed) {
  const Paths staged = files_under(work_ / "new");
  if (staged.empty() && removed.empty()) {
    return;
  }
  const Paths paths = prepare(staged, removed);
  base::throw_if_interrupted();

  const bool with_links = ::symlink("old", (work_ / "current").c_str()) == 0;
  if (with_links) {
    sync({work_, root_});
    redirect(paths);
    replace_with_link(work_ / "current", "new");
  } else if (errno != ENOSPC && errno != EDQUOT) {
    // File systems that have no links say so with all kinds of code.
    base::write_file(work_ / "committed", "");
  } else {
    throw base::system_failure("write in", work_.native());
  }
  created_.clear();
  try {
    sync({work_});
    finish_pending();
  } catch (const base::Error& error) {
    if (!with_links) {
      throw;
    }
    reporter_.warning(fmt::format("the new files are in place in {}, but some are links until the "
                                  "next change there: {}",
                                  base::quote(root_.string()), error.message()));
  }
}

void Transaction::redirect(const Paths& paths) {
  const Path current = fs::canonical(work_) / "current";
  for (const auto& path : paths) {
    const Path folder = (root_ / path).parent_path();
    create_folders(folder);
    // Relative, so that it also holds for a reader that has the folder mounted elsewhere.
    replace_with_link(root_ / path, (current / path).lexically_relative(fs::canonical(folder)));
  }
  sync(folders_of(root_, paths));
}

void Transaction::finish_pending() {
  if (!base::is_folder(work_)) {
    return;
  }
  const bool without_links = base::is_file(work_ / "committed");
  if (without_links || fs::is_symlink(work_ / "current")) {
    const Path side = work_ / (without_links ? "new" : "current");
    const Paths paths = changing_paths(work_);
    Paths settled = paths;
    for (const auto& path : paths) {
      const Path place = root_ / path;
      const Path swap = place.parent_path() / swap_name;
      remove_if_there(swap);
      remove_if_there(place.parent_path() / aside_name);
      // A place is empty if swap_into() was stopped between its two renames.
      if (without_links || is_our_link(place) || type_at(place) == fs::file_type::not_found) {
        const Paths below = files_under(side / path);
        for (const auto& file : below) {
          duplicate(side / path / file, swap / file);
          settled.push_back(fmt::format("{}/{}", path, file));
        }
        if (base::is_file(side / path)) {
          duplicate(side / path, swap);
        }
        if (is_there(swap)) {
          swap_into(place);
        } else if (type_at(place) != fs::file_type::directory) {
          remove_if_there(place);
        }
      }
      prune(root_, path);
    }
    sync(folders_of(root_, settled));
    remove_if_there(work_ / (without_links ? "committed" : "current"));
    sync({work_});
  }
  remove_if_there(work_);
}

} // namespace cupack::tree
