#pragma once

#include "base/reporter.hpp"
#include "compile/file_index.hpp"
#include "compile/options.hpp"
#include "compile/path_map.hpp"
#include "compile/plan.hpp"
#include "toolchain/flags.hpp"
#include "toolchain/toolchain.hpp"

namespace cupack::compile {

/// One nvcc command.
struct Task {
  enum class Output { fatbin, ptx, object, linked_fatbin, linked_object };

  /// -gencode arch=...,code=...
  struct Gencode {
    target::Target arch;
    target::Target code;
  };

  Output output = Output::fatbin;
  std::vector<Gencode> gencodes{};
  const toolchain::Flags* flags = nullptr;
  bool relocatable = false;
  std::string source{};  ///< Relative to the root; empty for a device link.
  base::Strings given{}; ///< A device link's inputs, as names in the scratch folder.
  /// Stands for the source's path in the names of internal symbols, and seeds nvcc's random ones.
  std::string identity{};
};

enum class Quoting { none, double_quotes };

/// nvcc runs its steps through a shell. Text that the shell would act on, given how nvcc quotes it,
/// is a usage Error.
void keep_from_shell(std::string_view text, Quoting quoting);

/// Turns tasks into steps, asking nvcc once for each set of flags and targets. Thread-safe.
class Planner {
public:
  Planner(const toolchain::Toolchain& toolchain, EngineKind engine, const PathMap& paths,
          FileIndex& index, const base::Memo& memo, base::Reporter& reporter);

  /// Flags that nvcc refuses are a usage Error.
  Plan plan(const Task& task);

private:
  struct Pattern {
    std::optional<Plan> plan; ///< Empty if nvcc must run the steps itself.
    base::Strings salt;
    bool names_files = false;
  };

  const Pattern& pattern_for(const Task& task);
  std::string dry_run(const base::Strings& arguments, const base::Strings& salt) const;
  base::Strings files_named_in(const toolchain::Flags& flags);
  Plan fill(Plan plan, const Task& task) const;
  Plan plan_for_nvcc(const Task& task);
  base::Strings mode_arguments(const Task& task, std::string_view seed) const;

  const toolchain::Toolchain& toolchain_;
  EngineKind engine_;
  const PathMap& paths_;
  FileIndex& index_;
  const base::Memo& memo_;
  base::Reporter& reporter_;
  base::Strings environment_;

  std::mutex mutex_;
  std::map<base::Strings, Pattern> patterns_;
  std::set<std::string> said_;
};

} // namespace cupack::compile
