#include "release/folder_store.hpp"

#include "base/interrupt.hpp"
#include "os/file_lock.hpp"
#include "package/limits.hpp"

namespace cupack::release {
namespace {

using base::Path;

void copy_into(base::AtomicFile& file, const Path& from, const Progress& progress) {
  std::uint64_t copied = 0;
  base::read_in_pieces(from, [&](std::string_view piece) {
    base::throw_if_interrupted();
    file.write(piece);
    progress(copied += piece.size());
  });
}

class FolderStore : public Store {
public:
  explicit FolderStore(const Path& folder) : folder_(base::absolute_path(folder)) {}

  std::string describe(const ReleaseId& release) const override {
    return folder_ / release.index_name;
  }

  std::optional<Path> folder() const override { return folder_; }

  std::optional<std::string> read_index(const ReleaseId& release) override {
    return base::read_file_if_present(folder_ / release.index_name, package::max_listing_bytes);
  }

  void download(const ReleaseId& /*release*/, const Blob& blob, const Path& to,
                const Progress& progress) override {
    base::AtomicFile file(to);
    copy_into(file, folder_ / blob.name, progress);
    file.commit();
  }

  bool upload(const ReleaseId& /*release*/, const Blob& blob, const Path& from, bool /*published*/,
              const Progress& progress) override {
    if (holds(blob)) {
      return false;
    }
    base::AtomicFile file(folder_ / blob.name, {.durable = true});
    copy_into(file, from, progress);
    const auto lock = os::FileLock::acquire(folder_);
    if (holds(blob)) {
      return false; // Another publisher was quicker.
    }
    file.commit();
    return true;
  }

private:
  bool holds(const Blob& blob) const {
    const Path path = folder_ / blob.name;
    const bool present = base::is_file(path);
    if (present && base::Sha256::of_file(path) != blob.sha256) {
      throw already_published(path.string());
    }
    return present;
  }

  Path folder_;
};

} // namespace

std::unique_ptr<Store> open_folder_store(const Path& folder) {
  return std::make_unique<FolderStore>(folder);
}

} // namespace cupack::release
