#pragma once

#include "compile/engine.hpp"

namespace cupack::compile {

/// Who a step runs for.
struct Owner {
  std::string label{};  ///< "attention sm_90": unique within the package.
  std::string source{}; ///< For messages; may be empty.
  std::size_t rank = 0; ///< Lower goes first.
};

struct ToolRun {
  std::string diagnostics{}; ///< Naming files as PathMap does.
  std::optional<Discovery> discovery{};
  double elapsed_ms = 0;
  std::uint64_t peak_bytes = 0;
};

/// Runs one step when a slot is free, with its files in `scratch`. A step that dies for lack of
/// memory runs once more, alone. A failure is shown, and thrown.
ToolRun run_step(Engine& engine, const Plan& plan, const Step& step, const base::Path& scratch,
                 const Owner& owner);

} // namespace cupack::compile
