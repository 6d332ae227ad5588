#pragma once

#include "base/stopwatch.hpp"
#include "compile/plan/plan.hpp"

#include <map>
#include <mutex>

namespace cupack::compile {

using StepCounts = std::array<std::uint64_t, tool_names.size()>;

/// Records when each tool ran, and how long the build's phases took. Thread-safe.
class Timeline {
public:
  struct Span {
    Tool tool;
    std::string label;
    unsigned lane;
    double start_ms;
    double end_ms;
    std::uint64_t peak_bytes;
  };

  /// Spans are only counted unless `keep` is set.
  explicit Timeline(bool keep) : keep_(keep) {}

  double now_ms() const { return clock_.elapsed_ms(); }
  void add(Span span);
  /// Adds the time since the last phase ended to the phase of this name.
  void end_phase(const std::string& name);

  const StepCounts& counts() const { return counts_; }
  const std::map<std::string, double>& phases() const { return phases_; }
  /// In the Trace Event Format, which Perfetto and Chrome open.
  std::string trace() const;

private:
  bool keep_;
  base::Stopwatch clock_;
  std::mutex mutex_;
  StepCounts counts_{};
  std::vector<Span> spans_;
  std::map<std::string, double> phases_;
  double phase_start_ms_ = 0;
};

} // namespace cupack::compile
