#pragma once

#include "base/memo.hpp"
#include "base/text.hpp"

#include <map>
#include <mutex>

namespace cupack::compile {

/// How each of a package's jobs went the last time on this machine. It orders the work and
/// explains rebuilds, and never decides a result. Thread-safe.
class History {
public:
  struct Entry {
    double elapsed_ms = 0;
    std::uint64_t peak_bytes = 0;
    base::Strings settings{}; ///< Its toolchain, flags and the like; empty if it never ran.
  };

  History(const base::Memo& memo, std::string package);

  Entry of(const std::string& label) const;
  /// Zero figures keep the earlier ones.
  void record(const std::string& label, const Entry& entry);
  /// Merges with what other builds saved meanwhile.
  void save() const;

private:
  struct StoredEntry {
    double elapsed_ms;
    std::uint64_t peak_bytes;
    const base::Strings* settings; ///< Shared, since many jobs have the same.
  };

  void load(std::map<std::string, StoredEntry>& rows) const;
  const base::Strings* intern(const base::Strings& settings) const;

  const base::Memo& memo_;
  std::string package_;
  mutable std::mutex mutex_;
  mutable std::map<base::Strings, std::size_t> settings_;
  std::map<std::string, StoredEntry> before_;
  std::map<std::string, StoredEntry> changed_;
};

} // namespace cupack::compile
