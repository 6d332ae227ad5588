#pragma once

#include "compile/modules/module_builder.hpp"
#include "compile/output/inputs_lock.hpp"
#include "compile/output/package_builder.hpp"
#include "compile/output/up_to_date.hpp"

namespace cupack::compile {

/// Calls `work`, and returns whatever it throws as an Error.
std::optional<base::Error> error_of(const std::function<void()>& work);

/// Brings a tree up to date: has the modules built, and writes them out. A package must come from
/// one state of its sources, so if a file changed meanwhile it tries again.
class TreeUpdate {
public:
  struct Outcome {
    BuildResult result{};
    std::optional<base::Error> error{};
  };

  TreeUpdate(const Project& project, const BuildInputs& inputs, const Options& options,
             const Epoch& epoch, const base::Memo& memo, base::Reporter& reporter);

  Outcome run(ModuleBuilder& modules, const UpToDateCheck& up_to_date, Timeline& timeline);

private:
  /// Says so if one did. After too many attempts that is an Error.
  bool a_source_changed(int attempt);
  /// Whether the same inputs would give this result again without running anything.
  bool is_repeatable(const ModuleResults& results) const;
  /// Writes the tree, the flat files and the note for the up-to-date check.
  PackageSummary write(PackageBuilder& package, ModuleResults results, const BuildResult& so_far,
                       const UpToDateCheck& up_to_date);

  const Project& project_;
  const BuildInputs& inputs_;
  const Options& options_;
  const Epoch& epoch_;
  LockCheck lock_check_;
  FileIndex files_;
  MessageLog messages_;
};

} // namespace cupack::compile
