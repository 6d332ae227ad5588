#pragma once

#include "base/error.hpp"
#include "compile/inputs/file_view.hpp"
#include "compile/inputs/text_traits.hpp"
#include "compile/plan/plan.hpp"

#include <memory>

namespace cupack::compile {

/// Whom a step runs for.
struct JobTag {
  std::string label{};  ///< "attention sm_90": unique within the package.
  std::string source{}; ///< For messages; may be empty.
  std::size_t rank = 0; ///< Lower goes first.
  /// The memory that its steps needed in the last build, or 0.
  std::uint64_t expected_bytes = 0;
};

/// A tool refused the sources. Only this kind of failure lets an optional module be left out.
class CompileError : public base::Error {
public:
  explicit CompileError(const base::Error& cause) : base::Error(cause) {}
};

/// Unwinds the rest of a build after its first failure.
class Cancelled : public std::exception {};

/// One thing that a tool asked of the file system.
struct Access {
  PortablePath path;
  Aspect aspect = Aspect::type;
  std::optional<std::string> found{}; ///< The answer that the tool got, if that is known.
  bool listed = false;                ///< As Fact::listed.
};

/// How a tool used files other than those of its scratch folder.
struct FileAccesses {
  std::vector<Access> accesses{}; ///< Sorted by path.
  /// False if these are only the files of the tool's own dependency list.
  bool observed = true;
  TimeMacros time_macros{};
};

struct ToolResult {
  std::exception_ptr failure{};
  std::string diagnostics{};                    ///< With portable paths.
  std::map<std::string, std::string> outputs{}; ///< The bytes of each of the step's outputs.
  std::optional<FileAccesses> accesses{}; ///< If the step searches files; after a failure too.
  double elapsed_ms = 0;
  std::uint64_t peak_bytes = 0;
};

/// The scratch folder of one plan, and the means to run steps in it. Thread-safe.
class Workspace {
public:
  virtual ~Workspace() = default;

  virtual void write(const std::string& name, std::string_view bytes) = 0;
  /// Makes a file that lies elsewhere appear under `name`.
  virtual void link(const std::string& name, const base::Path& file) = 0;
  /// The step's inputs must be here. Its outputs stay for later steps.
  virtual ToolResult run(const Step& step) = 0;
};

/// Runs tools for the executor. Thread-safe.
class ToolRunner {
public:
  virtual ~ToolRunner() = default;

  /// Whether what the tools read can be observed at all.
  virtual bool can_observe() = 0;
  /// Both arguments must outlive the result.
  virtual std::unique_ptr<Workspace> open_workspace(const Plan& plan, const JobTag& tag) = 0;
};

} // namespace cupack::compile
