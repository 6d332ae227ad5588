// Publishers take turns under the folder's lock. The index is written first, under a pending name,
// and renamed last. So whoever finds a pending index knows that its publisher was killed, and which
// files are that one's. Some mounts keep locks to one machine, though, so another machine's work on
// another release is left alone for a day.

#include "release/folder_store.hpp"

#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/late_sync.hpp"
#include "base/scratch.hpp"
#include "os/file_lock.hpp"
#include "package/limits.hpp"
#include "release/file_names.hpp"
#include "release/transfers.hpp"

namespace cupack::release {
namespace {

using base::Path;

constexpr std::string_view pending_prefix = ".cupack-pending-";

void copy_durably(const Path& from, const Path& to, const Progress& progress) {
  base::AtomicFile file(to, {.durable = true});
  std::uint64_t copied = 0;
  base::read_in_pieces(from, [&](std::string_view piece) {
    base::throw_if_interrupted();
    file.write(piece);
    progress(copied += piece.size());
  });
  file.commit();
}

class FolderStore : public Store {
public:
  FolderStore(const Path& folder, Access access)
      : folder_(base::absolute_path(folder)), access_(access) {}

  std::string describe(const ReleaseId& release) const override {
    return folder_ / release.index_name;
  }

  std::optional<Path> folder() const override { return folder_; }

  std::optional<std::string> read_index(const ReleaseId& release) override {
    auto text = read_listing(release.index_name);
    if (!text && access_ == Access::read) {
      text = if_index_of(release, read_listing(as_github_names_it(release.index_name)));
    }
    return text;
  }

  void download(const ReleaseId& /*release*/, const Blob& blob, const Path& to,
                const Progress& progress) override {
    copy_durably(find_release_file(folder_, blob.name), to, progress);
  }

  bool publish(const Upload& upload, base::Reporter& reporter) override {
    base::make_folders(folder_);
    const auto lock = os::FileLock::acquire(folder_);
    base::reclaim_scratch(folder_, base::temporary_prefix);
    const auto theirs = read_index(upload.release);
    if (theirs && *theirs != upload.index_text) {
      throw already_published(describe(upload.release));
    }
    const std::string pending =
        fmt::format("{}{}-{}", pending_prefix, base::machine_tag(), id_of(upload.release));
    reclaim_pending(upload, theirs ? std::nullopt : std::optional(pending));
    std::vector<http::Transfer> transfers;
    for (const auto& blob : upload.blobs) {
      if (!holds(blob)) {
        transfers.push_back({blob.name, blob.size, [&](const Progress& progress) {
                               copy_durably(upload.folder / blob.name, folder_ / blob.name,
                                            progress);
                               return true;
                             }});
      }
    }
    if (!theirs) {
      base::AtomicFile index(folder_ / pending, {.durable = true});
      index.write(upload.index_text);
      index.commit();
    }
    http::run_transfers(transfers, "sent", reporter);
    if (!theirs) {
      base::rename_path(folder_ / pending, folder_ / upload.release.index_name);
    }
    // Even with nothing sent, since this may be what an earlier run failed at.
    base::sync_or_warn(folder_, reporter);
    return !theirs || !transfers.empty();
  }

private:
  std::optional<std::string> read_listing(const std::string& name) const {
    return base::read_file_if_present(folder_ / name, package::max_listing_bytes);
  }

  static std::string id_of(const ReleaseId& release) {
    return base::Checksum::of(release.index_name).hex();
  }

  /// Removes what killed publishers left. If one was sending this very upload, its files stay, and
  /// its pending index is renamed to `resume_as`.
  void reclaim_pending(const Upload& upload, const std::optional<std::string>& resume_as) const {
    const auto names = base::list_folder(folder_);
    const std::string made_here = std::string(pending_prefix) + base::machine_tag() + '-';
    for (const auto& name : names) {
      if (!name.starts_with(pending_prefix) ||
          !(name.starts_with(made_here) || name.ends_with(id_of(upload.release)) ||
            base::is_a_day_old(folder_ / name))) {
        continue;
      }
      std::error_code ignored;
      try {
        const auto text = read_listing(name).value_or("");
        if (resume_as && text == upload.index_text) {
          std::filesystem::rename(folder_ / name, folder_ / *resume_as, ignored);
          continue;
        }
        remove_unpublished_files(release::read_index(text), names);
      } catch (const base::Error&) {
        // Which files are safe to remove is unknown, so they all stay.
      }
      std::filesystem::remove(folder_ / name, ignored);
    }
  }

  /// cupack 1.0 may have finished the release since, or published one that shares a file with it.
  void remove_unpublished_files(const Index& unfinished, const base::Strings& names) const {
    std::set<std::string> published;
    for (const auto& name : names) {
      if (name.starts_with(unfinished.name) && name.ends_with(index_suffix)) {
        for (const auto& asset : read_index_file(folder_ / name).assets()) {
          published.insert(asset.name);
        }
      }
    }
    for (const auto& asset : unfinished.assets()) {
      if (std::error_code ignored;
          !published.contains(asset.name) && asset.matches(folder_ / asset.name)) {
        std::filesystem::remove(folder_ / asset.name, ignored);
      }
    }
  }

  bool holds(const Blob& blob) const {
    const Path path = folder_ / blob.name;
    const bool present = base::is_file(path);
    if (present && base::Sha256::of_file(path) != blob.sha256) {
      throw name_taken(path.string());
    }
    return present;
  }

  Path folder_;
  Access access_;
};

} // namespace

std::unique_ptr<Store> open_folder_store(const Path& folder, Access access) {
  return std::make_unique<FolderStore>(folder, access);
}

} // namespace cupack::release
