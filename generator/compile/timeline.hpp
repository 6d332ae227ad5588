#pragma once

#include "base/stopwatch.hpp"
#include "compile/plan.hpp"

#include <mutex>

namespace cupack::compile {

using StepCounts = std::array<std::uint64_t, tool_names.size()>;

/// Every run of a tool. Thread-safe.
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

  const StepCounts& counts() const { return counts_; }
  /// In the Trace Event Format, which Perfetto and Chrome open.
  std::string trace() const;

private:
  bool keep_;
  base::Stopwatch clock_;
  std::mutex mutex_;
  StepCounts counts_{};
  std::vector<Span> spans_;
};

} // namespace cupack::compile
