#pragma once

#include "compile/exec/tool_runner.hpp"
#include "toolchain/toolchain.hpp"

namespace cupack::compile {

bool ran_out_of_memory(const os::Outcome& outcome);

struct FailedStep {
  const Step& step;
  const os::Outcome& outcome;
  const std::string& diagnostics;
  const std::string& source; ///< Relative to the recipe; may be empty.
  const base::Path& scratch;
};

/// Works out why a tool failed. The failure is a CompileError if the sources or the compilers'
/// versions are the cause, and another Error if the machine is. The tool's messages are left out
/// where they would only mislead.
ToolResult explain_failure(const FailedStep& failed, const toolchain::Toolchain& toolchain,
                           const PathMap& paths);

} // namespace cupack::compile
