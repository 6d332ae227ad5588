#pragma once

#include "base/memo.hpp"
#include "base/text.hpp"

#include <map>
#include <mutex>

namespace cupack::compile {

/// How each of a package's tasks went the last time on this machine. It orders the work and
/// explains rebuilds, and never decides a result. Thread-safe.
class History {
public:
  struct Past {
    double elapsed_ms = 0;
    std::uint64_t peak_bytes = 0;
    std::string settings{}; ///< The toolchain and flags, a line for each.
  };

  History(const base::Memo& memo, std::string package);

  Past of(const std::string& label) const;
  /// Zero figures keep the earlier ones.
  void record(const std::string& label, const Past& past);
  /// Merges with what other builds saved meanwhile.
  void save() const;

private:
  struct Row {
    double elapsed_ms;
    std::uint64_t peak_bytes;
    const std::string* settings; ///< Shared: a package has few of them, and many tasks.
  };

  void load(std::map<std::string, Row>& rows) const;
  const std::string* intern(const std::string& settings) const;

  const base::Memo& memo_;
  std::string package_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::size_t> settings_;
  std::map<std::string, Row> before_;
  std::map<std::string, Row> changed_;
};

/// "the flag '-O3' was added", or nothing if the two Past::settings agree.
std::optional<std::string> describe_change(std::string_view before, std::string_view now);

} // namespace cupack::compile
