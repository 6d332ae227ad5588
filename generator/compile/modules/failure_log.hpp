#pragma once

#include "base/reporter.hpp"
#include "compile/modules/job_result.hpp"
#include "compile/modules/schedule.hpp"

namespace cupack::compile {

/// Decides what failed jobs mean for the build. Thread-safe.
class FailureLog {
public:
  FailureLog(bool keep_going, base::Reporter& reporter)
      : keep_going_(keep_going), reporter_(reporter) {}

  /// Leaves an optional module out, with a warning, if a compiler refused it; any other failure is
  /// the build's. Returns whether the other jobs should stop.
  bool add(const Job& job, const base::Error& error);
  /// Under --cache-only. Failures are not cached, so this is also how an optional module that a
  /// shard could not compile shows; it is left out, with a warning.
  void add_miss(const Job& job, std::string_view reason);

  bool is_left_out(const ConfiguredModule& module);
  // These two only once the jobs have ended.
  const std::set<const ConfiguredModule*>& left_out() const { return left_out_; }
  /// The first failure, or a list of all under --keep-going and --cache-only.
  std::optional<base::Error> verdict(std::size_t job_count) const;

private:
  bool stops_the_build(const base::Error& error) const {
    return !keep_going_ || error.kind() != base::ErrorKind::failed;
  }

  bool keep_going_;
  base::Reporter& reporter_;
  std::mutex mutex_;
  std::set<const ConfiguredModule*> left_out_;
  std::vector<base::Error> failures_;
  base::Strings misses_;
};

} // namespace cupack::compile
