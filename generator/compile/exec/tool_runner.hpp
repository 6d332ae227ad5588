#pragma once

#include "base/error.hpp"
#include "compile/plan/plan.hpp"

#include <memory>
#include <set>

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

/// The files that a tool used, other than those of its scratch folder.
struct FileAccesses {
  std::set<PortablePath> read{};
  std::set<PortablePath> absent{};
  std::set<PortablePath> present{};
  /// On the search path but not read: harmless, unless they appeared after the tool looked.
  std::set<PortablePath> passed_over{};
  bool uses_epoch = false;     ///< __DATE__ or __TIME__.
  bool uses_file_time = false; ///< __TIMESTAMP__.
};

struct ToolResult {
  std::exception_ptr failure{};
  std::string diagnostics{};                    ///< With portable paths.
  std::map<std::string, std::string> outputs{}; ///< The bytes of each of the step's outputs.
  std::optional<FileAccesses> accesses{};       ///< For a step that searches for files.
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

  /// Both arguments must outlive the result.
  virtual std::unique_ptr<Workspace> open_workspace(const Plan& plan, const JobTag& tag) = 0;
};

} // namespace cupack::compile
