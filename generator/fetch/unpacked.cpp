#include "fetch/unpacked.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "os/file_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace cupack::fetch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view scratch_prefix = ".cupack-fetch-";
/// Holds the digest of everything else in its folder.
constexpr std::string_view record_name = ".cupack-contents";

void hash_contents(const base::Path& folder, base::Sha256Hasher& hasher) {
  for (const auto& name : base::list_folder(folder)) {
    base::throw_if_interrupted();
    const base::Path path = folder / name;
    if (name == record_name) {
      continue;
    }
    hasher.field(name);
    if (fs::is_symlink(path)) {
      hasher.field("link").field(fs::read_symlink(path).native());
    } else if (base::is_file(path)) {
      const bool executable =
          (fs::status(path).permissions() & fs::perms::owner_exec) != fs::perms();
      hasher.field(executable ? "program" : "file").field(base::Sha256::of_file(path).view());
    } else {
      hash_contents(path, hasher.field("folder"));
    }
  }
  hasher.field("");
}

std::string digest_of_contents(const base::Path& folder) {
  base::Sha256Hasher hasher;
  hash_contents(folder, hasher);
  return hasher.finish().hex() + '\n';
}

bool is_usable(const base::Path& folder, Recheck recheck) {
  return base::is_file(folder / record_name) &&
         (recheck == Recheck::no ||
          base::read_file(folder / record_name) == digest_of_contents(folder));
}

base::Path lock_path_of(const base::Path& folder) {
  return folder.parent_path() / fmt::format(".{}.lock", folder.filename().native());
}

/// One call for the whole file system, since a toolkit has thousands of files.
void sync_files_in(const base::Path& folder) {
  if (::syncfs(base::open_file(folder, O_RDONLY | O_DIRECTORY).get()) != 0) {
    throw base::system_failure("write", folder.native());
  }
}

} // namespace

base::Path data_folder(std::string_view kind) {
  const auto top = base::user_data_folder();
  if (!top) {
    throw base::usage_error("there is no folder for downloads, since HOME is not set",
                            "name one in CUPACK_DATA_DIR");
  }
  return *top / kind;
}

void provide_folder(const base::Path& folder, Recheck recheck, const Fill& fill,
                    base::Reporter& reporter) {
  if (is_usable(folder, recheck)) {
    return;
  }
  try {
    base::make_folders(folder.parent_path());
  } catch (const base::Error& error) {
    throw base::failure(error.message(), "name another folder for downloads in CUPACK_DATA_DIR");
  }
  auto lock = os::FileLock::try_acquire(lock_path_of(folder));
  if (!lock) {
    reporter.note("waiting for another cupack, which is fetching " + base::quote(folder.native()));
    lock.emplace(os::FileLock::acquire(lock_path_of(folder)));
  }
  if (is_usable(folder, recheck)) {
    return;
  }
  const bool damaged = fs::exists(folder);
  if (damaged) {
    reporter.warning(fmt::format("{} has changed since it was unpacked, and is fetched again",
                                 base::quote(folder.native())));
  }
  const base::TempFolder scratch(folder.parent_path(), scratch_prefix);
  const auto made = fill(scratch.path());
  fs::remove_all(made / record_name);
  base::write_file(made / record_name, digest_of_contents(made));
  sync_files_in(made);
  if (damaged) {
    base::rename_path(folder, scratch.path() / "damaged");
  }
  base::rename_path(made, folder);
}

void remove_folder(const base::Path& folder) {
  const auto lock = os::FileLock::acquire(lock_path_of(folder));
  const base::TempFolder scratch(folder.parent_path(), scratch_prefix);
  if (fs::exists(folder)) {
    base::rename_path(folder, scratch.path() / "removed");
  }
}

base::Path unpack_download(const base::Path& file, std::string_view name, const base::Path& folder,
                           const archive::UnpackOptions& options) {
  try {
    auto top = archive::unpack(file, folder, options);
    fs::remove(file);
    return top;
  } catch (const base::Error& error) {
    throw error.within("cannot unpack " + base::quote(name));
  }
}

} // namespace cupack::fetch
