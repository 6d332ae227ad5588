#include "cache/upkeep.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/stamp.hpp"
#include "base/text.hpp"
#include "cache/store.hpp"
#include "os/file_lock.hpp"

#include <algorithm>
#include <unistd.h>

namespace cupack::cache {
namespace {

struct CacheFile {
  std::string path;
  base::Stamp stamp;
  std::uint64_t Usage::*counter;
};

/// Collects only files with cupack's own kinds of name, a digest or a temporary one, so that a
/// mistaken --cache-dir cannot delete a user's files.
void collect_files(const base::Path& folder, std::uint64_t Usage::*counter,
                   std::vector<CacheFile>& files) {
  base::throw_if_interrupted();
  // In a cache that users share, another's folder may be closed to us.
  if (::access(folder.c_str(), R_OK | X_OK) != 0) {
    return;
  }
  for (const auto& name : base::list_folder(folder)) {
    const base::Path path = folder / name;
    const auto stamp = base::Stamp::of(path);
    if (!stamp.is_file()) {
      if (std::error_code ignored; !std::filesystem::is_symlink(path, ignored)) {
        collect_files(path, counter, files);
      }
    } else if (name.starts_with(base::temporary_prefix)) {
      files.push_back({path.string(), stamp, &Usage::other_files});
    } else if (name.size() >= 32 && base::from_hex(name.substr(0, 32))) {
      files.push_back({path.string(), stamp, counter});
    }
  }
}

/// Removes the lock files that killed builds left: taking a free lock and releasing it deletes its
/// file.
void remove_abandoned_locks(const base::Path& locks) {
  if (::access(locks.c_str(), R_OK | W_OK | X_OK) != 0) {
    return;
  }
  for (const auto& name : base::list_folder(locks)) {
    try {
      if (Sha256::parse(name)) {
        os::FileLock::try_acquire(locks / name);
      }
    } catch (const base::Error&) {
      // Another user's.
    }
  }
}

std::vector<CacheFile> list_cache_files(const base::Path& folder) {
  std::vector<CacheFile> files;
  collect_files(folder / entries_folder, &Usage::entries, files);
  collect_files(folder / blobs_folder, &Usage::blobs, files);
  for (const auto other : {memo_folder, downloads_folder}) {
    collect_files(folder / other, &Usage::other_files, files);
  }
  return files;
}

void add_to_usage(Usage& usage, const CacheFile& file) {
  ++(usage.*file.counter);
  usage.bytes += file.stamp.size;
}

std::optional<Sha256> digest_in_name(const CacheFile& file) {
  return file.counter == &Usage::other_files
             ? std::nullopt
             : Sha256::parse(base::Path(file.path).filename().native());
}

/// Store only warns when it cannot write, which suits a build. An import must fail instead.
class ThrowingReporter : public base::Reporter {
  void warning(std::string_view message) override { throw base::failure(std::string(message)); }
};

bool copy_blobs(const Record& record, const Store& from, Store& to) {
  const auto digests = record.blobs();
  return std::all_of(digests.begin(), digests.end(), [&](const Sha256& digest) {
    const auto bytes = from.blob(digest);
    return bytes ? to.add_blob(*bytes) == digest : to.blob(digest).has_value();
  });
}

} // namespace

Usage measure(const base::Path& folder) {
  Usage usage;
  for (const auto& file : list_cache_files(folder)) {
    add_to_usage(usage, file);
  }
  return usage;
}

Collection collect_garbage(const base::Path& folder, std::uint64_t max_bytes) {
  constexpr std::int64_t hour_ns = 3'600'000'000'000;
  auto files = list_cache_files(folder);
  std::sort(files.begin(), files.end(), [](const CacheFile& a, const CacheFile& b) {
    return a.stamp.modified_ns > b.stamp.modified_ns;
  });
  Collection collection;
  std::uint64_t total = 0;
  for (const auto& file : files) {
    total += file.stamp.size;
    // A temporary file is being written, unless it is old.
    const bool evict = base::Path(file.path).filename().native().starts_with(base::temporary_prefix)
                           ? file.stamp.modified_ns + hour_ns < base::file_clock_ns()
                           : total > max_bytes;
    const bool gone = evict && (::unlink(file.path.c_str()) == 0 || errno == ENOENT);
    add_to_usage(gone ? collection.removed : collection.kept, file);
  }
  remove_abandoned_locks(folder / locks_folder);
  base::reclaim_temp_folders();
  return collection;
}

Verification verify(const base::Path& folder) {
  Verification result;
  for (const auto& file : list_cache_files(folder)) {
    base::throw_if_interrupted();
    const auto name = digest_in_name(file);
    const auto bytes = name ? base::read_file_if_present(file.path) : std::nullopt;
    if (!bytes) {
      continue;
    }
    ++result.checked;
    if (file.counter == &Usage::blobs ? Sha256::of(*bytes) != *name : !read_entry(*name, *bytes)) {
      result.damaged.emplace_back(file.path);
      ::unlink(file.path.c_str());
    }
  }
  return result;
}

Import import_from(const base::Path& other, const base::Path& folder) {
  if (!base::is_folder(other / entries_folder)) {
    throw base::usage_error(fmt::format("{} is not a cupack cache", base::quote(other.string())),
                            "give a folder that a build used as its --cache-dir");
  }
  ThrowingReporter reporter;
  const Store from(other, reporter);
  Store to(folder, reporter);
  std::vector<CacheFile> files;
  collect_files(other / entries_folder, &Usage::entries, files);
  Import result;
  for (const auto& file : files) {
    base::throw_if_interrupted();
    const auto key = digest_in_name(file);
    if (!key) {
      continue;
    }
    const Entry theirs = from.entry(*key);
    const Entry ours = to.entry(*key);
    result.rejected += theirs.empty() ? 1 : 0;
    for (auto record = theirs.rbegin(); record != theirs.rend(); ++record) {
      if (!copy_blobs(*record, from, to)) {
        ++result.rejected;
      } else if (std::find(ours.begin(), ours.end(), *record) != ours.end()) {
        ++result.present;
      } else {
        to.add(*key, *record);
        ++result.imported;
      }
    }
  }
  to.trim(max_size());
  return result;
}

std::uint64_t parse_size(std::string_view text) {
  const auto digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = base::parse_unsigned(text.substr(0, digits));
  const auto unit = base::lower(base::trim(text.substr(digits)));
  std::uint64_t decimal = 1;
  std::uint64_t binary = 1;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool is_binary = unit == prefix + "i" || unit == prefix + "ib";
    if (number && *number <= base::no_limit / binary &&
        (is_binary || unit == prefix || unit == prefix + "b")) {
      return *number * (is_binary ? binary : decimal);
    }
    decimal *= 1000;
    binary *= 1024;
  }
  throw base::usage_error(fmt::format("{} is not a size", base::quote(text)),
                          "write a whole number and a unit, such as 500M, 10G or 2GiB");
}

std::uint64_t max_size() {
  try {
    return parse_size(base::variable("CUPACK_CACHE_MAX_SIZE").value_or("10G"));
  } catch (const base::Error& error) {
    throw error.within("CUPACK_CACHE_MAX_SIZE");
  }
}

} // namespace cupack::cache
