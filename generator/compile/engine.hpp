#pragma once

#include "compile/diagnostics.hpp"
#include "compile/history.hpp"
#include "compile/planner.hpp"
#include "compile/slots.hpp"
#include "compile/step_cache.hpp"
#include "compile/timeline.hpp"

namespace cupack::compile {

/// What all the tasks of a build share.
struct Engine {
  const Options& options;
  const toolchain::Toolchain& toolchain;
  const PathMap& paths;
  FileIndex& index;
  Planner& planner;
  StepCache& cache;
  Slots& slots;
  History& history;
  Diagnostics& diagnostics;
  Timeline& timeline;
  base::Reporter& reporter;
  /// The most that any step has needed so far: the guess for a task with no history.
  std::atomic<std::uint64_t> largest_peak = 0;
};

/// A tool refused the sources. Only this kind of failure lets an optional module be left out.
class CompileError : public base::Error {
public:
  explicit CompileError(const base::Error& cause) : base::Error(cause) {}
};

} // namespace cupack::compile
