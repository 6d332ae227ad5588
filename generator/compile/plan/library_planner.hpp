#pragma once

#include "compile/inputs/build_inputs.hpp"
#include "compile/inputs/file_index.hpp"
#include "compile/plan/plan.hpp"
#include "toolchain/toolchain.hpp"

namespace cupack::compile {

/// Plans the steps of a host library that nvcc has no part in. Files are named as in the scratch
/// folder. Thread-safe.
class LibraryPlanner {
public:
  LibraryPlanner(const toolchain::Toolchain& toolchain, const BuildInputs& inputs, FileIndex& files)
      : toolchain_(toolchain), inputs_(inputs), files_(files) {}

  Plan archive(const base::Strings& objects) const;
  /// `libraries` are names for -l.
  Plan link_shared(const std::string& soname, const base::Strings& objects,
                   const base::Strings& host_flags, const base::Strings& libraries) const;
  Plan strip(const std::string& library, bool shared) const;

private:
  /// `utility` is the one of the binary utilities that does the step's work.
  Plan plan_of(Step step, const std::string& utility) const;

  const toolchain::Toolchain& toolchain_;
  const BuildInputs& inputs_;
  FileIndex& files_;
};

} // namespace cupack::compile
