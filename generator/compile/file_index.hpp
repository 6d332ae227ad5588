#pragma once

#include "base/hash.hpp"
#include "base/stamp.hpp"
#include "compile/include_scan.hpp"

#include <atomic>
#include <mutex>
#include <unordered_map>

namespace cupack::compile {

/// One build's view of its input files: each is examined, hashed and scanned once. Thread-safe.
class FileIndex {
public:
  class File {
  public:
    const std::string& path() const { return path_; }
    const base::Stamp& stamp() const { return stamp_; }
    /// Nothing unless it is a regular file that can be read.
    const std::optional<base::Sha256>& digest();
    const Scan& scan();

  private:
    friend class FileIndex;

    std::string path_;
    base::Stamp stamp_;
    std::uint64_t order_ = 0;
    std::once_flag examined_;
    std::once_flag hashed_;
    std::once_flag scanned_;
    std::optional<base::Sha256> digest_;
    Scan scan_;
  };

  /// When a step began.
  struct Moment {
    std::uint64_t order;
    std::int64_t clock_ns;
  };

  /// `path` is absolute.
  File& at(const std::string& path);

  Moment now() { return {++order_, base::file_clock_ns()}; }
  /// Whether the file has been as this index sees it from `start` until now. If not, what a step
  /// read of it is unknown.
  bool steady(const File& file, const Moment& start);

  /// Forgets the files that have changed, and returns them with any that were found unsteady. Only
  /// while no other thread uses the index.
  base::Strings refresh();
  std::vector<const File*> files() const;

private:
  std::mutex mutex_;
  std::unordered_map<std::string, File> files_;
  base::Strings unsteady_;
  std::atomic<std::uint64_t> order_ = 0;
};

} // namespace cupack::compile
