#pragma once

#include "base/reporter.hpp"
#include "cache/entry.hpp"

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>

namespace cupack::cache {

/// Reads and writes a remote cache's files. Thread-safe. A missing file reads as nothing, and any
/// other failure is an Error.
class Transport {
public:
  virtual ~Transport() = default;
  virtual std::optional<std::string> get(const std::string& path) = 0;
  virtual void put(const std::string& path, std::string_view bytes) = 0;
  /// Ends the transfers under way, where that is possible.
  virtual void cancel() = 0;
  /// Whether every answer so far was a refusal that get() could not tell from a missing file.
  virtual bool forbade_everything() const { return false; }
};

/// A team's cache, on a web server or in a shared folder. It never fails a build: the first failure
/// gives one warning, and later reads are misses. A failed upload stops only uploads.
class Remote {
public:
  Remote(const std::string& address, bool writable, base::Reporter& reporter);
  Remote(const Remote&) = delete;
  Remote& operator=(const Remote&) = delete;
  ~Remote();

  Entry entry(const Sha256& key);
  std::optional<std::string> blob(const Sha256& digest);

  bool writable() const { return writable_; }
  using BlobSource = std::function<std::optional<std::string>(const Sha256&)>;
  /// Uploads the record's blobs and then the record. A record that the remote already lists is
  /// skipped, unless `just_made`: if the step had to run although it was listed, a blob must be
  /// missing there.
  void upload(const Sha256& key, const Record& record, const BlobSource& local_blob,
              bool just_made);

private:
  std::optional<std::string> get(const std::string& path);
  bool put(const std::string& path, std::string_view bytes);
  void report_damage(const std::string& path);
  void disable(std::string_view why);
  void stop_uploading(std::string_view why);

  std::unique_ptr<Transport> transport_;
  base::Reporter& reporter_;
  std::atomic<bool> readable_ = true;
  std::atomic<bool> writable_;
  std::atomic<bool> warned_ = false;
  std::atomic<int> slow_answers_ = 0;
  std::atomic<int> slow_uploads_ = 0;
  std::mutex mutex_;
  std::set<Sha256> sent_;
};

} // namespace cupack::cache
