#pragma once

#include "compile/exec/tool_runner.hpp"
#include "compile/inputs/file_index.hpp"

namespace cupack::compile {

/// What a compiler told of its run.
struct ToolReport {
  base::Strings read{};      ///< Absolute, or relative to the recipe.
  base::Strings assembled{}; ///< Likewise, but by .incbin or .include, and so not scanned.
  /// Empty for the linker, whose inputs are not scanned.
  std::optional<SearchPath> search{};
  base::Strings arguments{};
};

/// Works out the files that the compiler looked for in vain, from those that it read.
FileAccesses infer_accesses(const ToolReport& report, FileIndex& index);

} // namespace cupack::compile
