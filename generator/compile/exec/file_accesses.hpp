#pragma once

#include "compile/exec/tool_runner.hpp"
#include "compile/inputs/file_index.hpp"
#include "os/observer.hpp"

namespace cupack::compile {

/// What is known of one run of a tool.
struct ToolReport {
  const Step& step;
  const base::Path& scratch;
  /// The files of its dependency list, absolute or relative to the recipe, without scratch files.
  base::Strings listed{};
  /// Further files for that list, which the tool need not have opened.
  base::Strings also_listed{};
  const os::Observation* observation = nullptr; ///< Null if it was not observed.
  /// If the step's program is a wrapper: what that said it passes on.
  const base::Strings* wrapper_words = nullptr;
};

struct AccessesFound {
  FileAccesses accesses{};
  std::optional<std::string> why_unobserved{}; ///< If an observation could not be relied on.
};

/// Turns what the tool's processes did into the questions whose answers its result depends on.
AccessesFound find_accesses(const ToolReport& report, FileIndex& index);

} // namespace cupack::compile
