// A tree that holds nothing but this package is replaced in one step, by exchanging it with a
// whole new one, so that even a kill leaves the old tree or the new. A folder that holds other
// things too cannot be: there the files move in one by one, the manifest last, and a journal
// tells the next run which of them are ours.

#include "tree/writer.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/stamp.hpp"
#include "emit/config_header.hpp"
#include "emit/launchers.hpp"
#include "emit/pkg_config.hpp"
#include "package/layout.hpp"

#include <algorithm>
#include <cstdio>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cupack::tree {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view staging_prefix = ".cupack-stage-";

std::string journal_path(std::string_view name) { return package::own_folder(name) + "/.pending"; }

std::string launchers_path(std::string_view name) {
  return package::include_folder(name) + "/kernels.hpp";
}

std::string pkg_config_path(const package::Manifest& manifest) {
  return package::pkg_config_path(
      manifest.name, manifest.host ? std::optional(manifest.host->libdir) : std::nullopt);
}

/// Removes the staging folders of killed runs. A running build holds a lock on its own.
void remove_abandoned_staging(const base::Path& folder) {
  for (const auto& name : base::list_folder(folder)) {
    if (!name.starts_with(staging_prefix)) {
      continue;
    }
    // A build locks its folder just after making it, so a recent empty one may be about to be
    // locked.
    std::error_code ignored;
    if (fs::is_empty(folder / name, ignored) &&
        fs::last_write_time(folder / name, ignored) + std::chrono::minutes(1) >
            fs::file_time_type::clock::now()) {
      continue;
    }
    try {
      if (const auto lock = os::FileLock::try_acquire(folder / name)) {
        fs::remove_all(folder / name, ignored);
      }
    } catch (const base::Error&) {
      // Another user's, or just gone.
    }
  }
}

bool same_file_system(const base::Path& a, const base::Path& b) {
  struct stat first {};
  struct stat second {};
  return ::stat(a.c_str(), &first) == 0 && ::stat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev;
}

void remove_with_empty_folders(const base::Path& tree, base::Path path) {
  ::unlink((tree / path).c_str());
  for (path = path.parent_path(); !path.empty() && ::rmdir((tree / path).c_str()) == 0;) {
    path = path.parent_path();
  }
}

} // namespace

bool is_generated(const package::Manifest& manifest, std::string_view path) {
  const auto& name = manifest.name;
  return path == package::inputs_lock_path(name) || path == package::config_header_path(name) ||
         path == launchers_path(name) || path == pkg_config_path(manifest);
}

TreeWriter::TreeWriter(const base::Path& tree, std::string name)
    : tree_(base::absolute_path(fs::weakly_canonical(fs::absolute(tree)))), name_(std::move(name)) {
  const bool exists = fs::exists(tree_);
  if (exists && !base::is_folder(tree_)) {
    throw base::usage_error(fmt::format("{} is not a folder", base::quote(tree.string())),
                            "-o takes the folder to write the package tree into");
  }
  const base::Path parent = tree_.parent_path();
  const bool is_working_folder =
      (fs::current_path() / "").native().starts_with((tree_ / "").native());
  staged_beside_ = !exists || (!is_working_folder && ::access(parent.c_str(), W_OK) == 0 &&
                               same_file_system(parent, tree_) && holds_only(owned_files()));
  remove_abandoned_staging(tree_);
  if (staged_beside_) {
    remove_abandoned_staging(parent);
  }
  staging_.emplace(staged_beside_ ? parent : tree_, staging_prefix);
  staging_lock_.emplace(os::FileLock::acquire(staging_->path()));
  staged_ = staging_->path() / "tree";
  base::make_folders(staged_);
}

/// Puts the file in the staging folder, as a hard link to the old one if that is the same, so that
/// it keeps its time. Returns whether it is the same.
bool TreeWriter::stage(const std::string& path, std::string_view bytes, bool executable) const {
  const base::Path old = tree_ / path;
  const base::Path staged = staged_ / path;
  base::make_folders(staged.parent_path());
  const auto stamp = base::Stamp::of(old);
  bool same = stamp.is_file() && stamp.size == bytes.size() && !fs::is_symlink(old) &&
              base::is_program(old) == executable;
  if (same) {
    // Compared through the link, which another build cannot replace meanwhile.
    const bool linked = ::link(old.c_str(), staged.c_str()) == 0;
    same = base::read_file_if_present(linked ? staged : old) == bytes;
    if (same && linked) {
      return true;
    }
    ::unlink(staged.c_str());
  }
  base::write_all(base::open_file(staged, O_WRONLY | O_CREAT | O_EXCL, executable ? 0777 : 0666),
                  bytes, old);
  return same;
}

void TreeWriter::add(const std::string& path, std::string_view part, std::string_view bytes,
                     bool executable) {
  package::File file{base::Sha256::of(bytes), bytes.size(), executable, std::string(part)};
  {
    const std::lock_guard lock(mutex_);
    if (!files_.emplace(path, std::move(file)).second) {
      throw base::usage_error(fmt::format("two files would be installed as {}", base::quote(path)),
                              "rename the recipe's one");
    }
  }
  if (!stage(path, bytes, executable)) {
    const std::lock_guard lock(mutex_);
    changed_ = true;
  }
}

void TreeWriter::drop(const std::string& path) {
  const std::lock_guard lock(mutex_);
  files_.erase(path);
  remove_with_empty_folders(staged_, path);
}

std::set<std::string> TreeWriter::owned_files() const {
  std::set<std::string> owned{package::manifest_path(name_), package::signature_path(name_),
                              journal_path(name_)};
  const auto journal = base::read_file_if_present(tree_ / journal_path(name_)).value_or("");
  for (const auto line : base::lines(journal)) {
    if (package::is_valid_path(line)) {
      owned.emplace(line);
    }
  }
  const auto text = base::read_file_if_present(tree_ / package::manifest_path(name_));
  if (text || base::is_file(tree_ / package::inputs_lock_path(name_))) {
    try {
      for (const auto& file :
           package::read_manifest(text.value_or(""), package::Detail::without_kernels).files) {
        owned.insert(file.first);
      }
    } catch (const base::Error&) {
      // cupack wrote this tree, but its manifest is unreadable: overwrite the files of this build,
      // and remove no others.
      for (const auto& file : files_) {
        owned.insert(file.first);
      }
    }
  }
  return owned;
}

bool TreeWriter::holds_only(const std::set<std::string>& files) const {
  std::error_code code;
  for (fs::recursive_directory_iterator entry(tree_, code), end; !code && entry != end;
       entry.increment(code)) {
    const std::string path = entry->path().native().substr(tree_.native().size() + 1);
    if (entry->is_symlink()) {
      return false;
    }
    if (entry->is_directory()) {
      const auto next = files.lower_bound(path + '/');
      if (next == files.end() || !next->starts_with(path + '/')) {
        return false;
      }
    } else if (!files.contains(path)) {
      return false;
    }
  }
  return !code;
}

/// Judged under the lock, since another build may have replaced a file after it was staged.
bool TreeWriter::tree_has_staged_files() const {
  return !changed_ && std::all_of(files_.begin(), files_.end(), [&](const auto& file) {
    std::error_code differs;
    return fs::equivalent(staged_ / file.first, tree_ / file.first, differs) ||
           base::read_file_if_present(tree_ / file.first) == base::read_file(staged_ / file.first);
  });
}

bool TreeWriter::exchange() const {
  struct stat old {};
  if (::stat(tree_.c_str(), &old) != 0) {
    return ::rename(staged_.c_str(), tree_.c_str()) == 0;
  }
  return old.st_uid == ::geteuid() && ::chmod(staged_.c_str(), old.st_mode & 07777) == 0 &&
         ::renameat2(AT_FDCWD, staged_.c_str(), AT_FDCWD, tree_.c_str(), RENAME_EXCHANGE) == 0;
}

void TreeWriter::move_into_place(const std::set<std::string>& owned) const {
  std::string journal;
  for (const auto& path : owned) {
    journal += path + '\n';
  }
  for (const auto& file : files_) {
    if (!owned.contains(file.first) && fs::exists(fs::symlink_status(tree_ / file.first))) {
      throw base::failure(fmt::format("{} is in the way, and cupack did not write it",
                                      base::quote((tree_ / file.first).string())),
                          "move it, or give -o a folder of its own");
    }
    journal += file.first + '\n';
  }
  // Staged like the rest, so that a kill leaves no stray file in the package's folder.
  stage(journal_path(name_), journal, false);
  const auto move = [&](const std::string& path) {
    base::make_folders((tree_ / path).parent_path());
    base::rename_path(staged_ / path, tree_ / path);
  };
  move(journal_path(name_));
  for (const auto& file : files_) {
    move(file.first);
  }
  const auto manifest = package::manifest_path(name_);
  const auto signature = package::signature_path(name_);
  if (!base::is_file(staged_ / signature)) {
    ::unlink((tree_ / signature).c_str());
  }
  move(manifest);
  for (const auto& path : owned) {
    if (!files_.contains(path) && path != manifest && path != signature &&
        path != journal_path(name_)) {
      remove_with_empty_folders(tree_, path);
    }
  }
  ::unlink((tree_ / journal_path(name_)).c_str());
}

package::Manifest TreeWriter::commit(package::Manifest manifest, const package::InputsLock& lock,
                                     const Hooks& hooks) {
  add(package::inputs_lock_path(name_), package::common_part, package::write_inputs_lock(lock));
  add(package::config_header_path(name_), package::dev_part, emit::config_header(manifest));
  add(launchers_path(name_), package::dev_part, emit::launcher_header(manifest));
  add(pkg_config_path(manifest), package::dev_part, emit::pkg_config_file(manifest));
  manifest.files = files_;
  const auto text = package::write_manifest(manifest);

  base::throw_if_interrupted();
  {
    // Builds into one tree take turns. The parent stays while the tree itself is exchanged.
    const base::Path parent = tree_.parent_path();
    const auto commit_lock =
        os::FileLock::acquire(::access(parent.c_str(), R_OK) == 0 ? parent : tree_);
    const bool same = stage(package::manifest_path(name_), text, false);
    const auto signature = package::signature_path(name_);
    if (const auto kept = same ? base::read_file_if_present(tree_ / signature) : std::nullopt) {
      stage(signature, *kept, false);
    }
    if (hooks.before_replacing) {
      hooks.before_replacing(manifest, staged_);
    }
    if (!same || !tree_has_staged_files() || base::is_file(tree_ / journal_path(name_))) {
      const auto owned = owned_files();
      if (!(staged_beside_ && (!fs::exists(tree_) || holds_only(owned)) && exchange())) {
        move_into_place(owned);
      }
    }
    if (hooks.after_replacing) {
      hooks.after_replacing(manifest);
    }
  }
  staging_.reset();
  return manifest;
}

} // namespace cupack::tree
