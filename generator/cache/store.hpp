#pragma once

#include "base/memo.hpp"
#include "base/reporter.hpp"
#include "cache/entry.hpp"
#include "os/file_lock.hpp"
#include <atomic>

namespace cupack::cache {

/// The local cache, for any number of threads and builds at once. Whatever is damaged reads as
/// absent, and a cache that cannot be written costs one warning.
class Store {
public:
  Store(base::Path folder, base::Reporter& reporter)
      : folder_(std::move(folder)), reporter_(reporter) {}
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  /// Calls trim(), so that what a failed build stored counts too.
  ~Store();

  Entry entry(const Sha256& key) const;
  std::optional<std::string> blob(const Sha256& digest) const;

  void add(const Sha256& key, const Record& record);
  Sha256 add_blob(std::string_view bytes);
  /// Marks a record's files as recently used.
  void touch(const Sha256& key, const Record& record) const;

  /// Waits while another build or thread holds the same name. Nothing if the cache is read-only.
  std::optional<os::FileLock> lock(const Sha256& name) const;

  /// Trims the cache to `max_bytes` whenever builds have added a twentieth of that. It never fails.
  void trim(std::uint64_t max_bytes);

private:
  void write(const std::string& path, std::string_view bytes);

  base::Path folder_;
  base::Reporter& reporter_;
  std::atomic<std::uint64_t> added_bytes_ = 0;
  std::atomic<bool> warned_ = false;
};

/// The subfolder for base::Memo: facts about this machine, which are never shared.
constexpr std::string_view memo_folder = "local";
constexpr std::string_view locks_folder = "locks";
/// Archives and indexes of releases, by digest.
constexpr std::string_view downloads_folder = "downloads";

} // namespace cupack::cache
