#pragma once

#include "compile/project.hpp"
#include "compile/timeline.hpp"

namespace cupack::compile {

enum class Status { built, cached, prebuilt, skipped, rejected, failed };

/// One module for one target.
struct Row {
  std::string module{};
  std::optional<target::Target> target{};
  std::optional<std::string> path{}; ///< Within the tree.
  Status status = Status::skipped;
  std::string reason{};
  double elapsed_ms = 0;
  std::optional<base::Sha256> inputs_hash{};
  bool remote = false;
};

/// What was made, as far as the build came.
struct Made {
  std::vector<Row> rows{};
  std::optional<package::Manifest> manifest{}; ///< Once the tree is written.
  base::Strings watched_files{};
  base::Strings watched_folders{};
};

/// The receipt's fields that tell what was made.
base::Json describe_build(const Project& project, const Options& options, const Made& made);
/// Turns those into what the same build would say if it ran again.
base::Json as_repeated(base::Json receipt);

using Timings = std::vector<std::pair<std::string_view, double>>;
/// Adds the fields that tell how this run went.
void describe_run(base::Json& receipt, const StepCounts& steps, const Timings& timings,
                  const std::optional<base::Error>& error);

} // namespace cupack::compile
