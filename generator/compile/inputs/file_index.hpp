#pragma once

#include "base/hash.hpp"
#include "base/stamp.hpp"
#include "compile/inputs/file_view.hpp"
#include "compile/inputs/include_scan.hpp"
#include "compile/inputs/path_map.hpp"

#include <atomic>
#include <mutex>
#include <unordered_map>

namespace cupack::compile {

/// The input files on disk. Each is examined, hashed and scanned once. Thread-safe.
class FileIndex : public FileView {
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

  explicit FileIndex(const PathMap& paths) : paths_(paths) {}

  const PathMap& paths() const { return paths_; }
  /// `path` is absolute.
  File& at(const std::string& path);

  std::optional<base::Sha256> digest(const PortablePath& path) override;
  bool is_file(const PortablePath& path) override;
  Moment now() override { return {++order_, base::file_clock_ns()}; }
  bool unchanged_since(const PortablePath& path, const Moment& start) override;

  /// Returns the files that have changed since they were examined or while a step ran, and forgets
  /// what it knew of them. Only while no other thread uses the index.
  base::Strings refresh();
  std::vector<const File*> files() const;

private:
  const PathMap& paths_;
  std::mutex mutex_;
  std::unordered_map<std::string, File> files_;
  base::Strings changed_during_steps_;
  std::atomic<std::uint64_t> order_ = 0;
};

} // namespace cupack::compile
