// Publishers take turns under the folder's lock. The index is written first, under a pending name,
// and renamed last. So whoever finds a pending index knows that its publisher was killed, and which
// files are that one's.

#include "release/folder_store.hpp"

#include "base/interrupt.hpp"
#include "base/scratch.hpp"
#include "os/file_lock.hpp"
#include "package/limits.hpp"
#include "release/file_names.hpp"
#include "release/transfers.hpp"

namespace cupack::release {
namespace {

using base::Path;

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
        ".cupack-pending-" + base::Checksum::of(upload.release.index_name).hex();
    if (const auto unfinished = read_listing(pending);
        !theirs && unfinished && *unfinished != upload.index_text) {
      remove_files_of(release::read_index(*unfinished));
    }
    std::vector<Transfer> transfers;
    for (const auto& blob : upload.blobs) {
      if (!holds(blob)) {
        transfers.push_back({blob, [&](const Progress& progress) {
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
    run_transfers(transfers, "sent", reporter);
    if (!theirs) {
      base::rename_path(folder_ / pending, folder_ / upload.release.index_name);
      base::sync_path(folder_);
    }
    return !theirs || !transfers.empty();
  }

private:
  std::optional<std::string> read_listing(const std::string& name) const {
    return base::read_file_if_present(folder_ / name, package::max_listing_bytes);
  }

  void remove_files_of(const Index& unfinished) const {
    for (const auto& asset : unfinished.assets()) {
      if (std::error_code ignored; asset.matches(folder_ / asset.name)) {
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
