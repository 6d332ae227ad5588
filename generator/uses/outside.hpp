#pragma once

#include "fetch/downloader.hpp"
#include "fetch/unpacked.hpp"
#include "recipe/recipe.hpp"
#include "uses/lock_file.hpp"

// A recipe's [toolkit] and [external.*], by way of cupack.lock.
namespace cupack::uses {

/// Adds their pins to `lock`. One in `old` holds while the recipe asks for the same, unless
/// `update` names it.
void pin_outside(const recipe::Recipe& recipe, const LockFile& old, const base::Strings& update,
                 fetch::Downloader& downloader, LockFile& lock);

/// Gives their folders, and fetches those that are missing. It fetches only what a digest or a
/// commit pins, in the recipe or in the lock. Threads may share one.
class PinnedFolders {
public:
  /// With no `lock`, the one beside the recipe is read when a pin is needed.
  PinnedFolders(bool offline, fetch::Recheck recheck, base::Reporter& reporter,
                std::optional<LockFile> lock = {})
      : offline_(offline), recheck_(recheck), reporter_(reporter), lock_(std::move(lock)) {}

  base::Path toolkit(const recipe::Recipe& recipe) const;
  base::Path external(const recipe::Recipe& recipe, const std::string& name) const;

  struct All {
    std::optional<base::Path> toolkit{};
    std::map<std::string, base::Path> externals{};
  };
  /// All that the recipe has, side by side.
  All all(const recipe::Recipe& recipe) const;

private:
  LockFile lock_of(const recipe::Recipe& recipe) const;

  bool offline_;
  fetch::Recheck recheck_;
  base::Reporter& reporter_;
  std::optional<LockFile> lock_;
};

} // namespace cupack::uses
