#pragma once

#include "base/files.hpp"

#include <string_view>

// Names for work in progress, which a later run can tell from those that a killed run left.
//
// Scratch is a file that its maker keeps locked, or a folder with such a file, NAME.lock, beside
// it. The lock is never on the folder, since NFS keeps those to one client. Some mounts do that
// with files too, so a name also says which machine made it, and another machine's scratch is left
// alone for a day whatever its lock says.
namespace cupack::base {

constexpr std::string_view scratch_lock_suffix = ".lock";

/// The hex digits that stand for this machine in a name.
std::string machine_tag();
bool is_a_day_old(const Path& path);

struct ScratchFile {
  Path path{};
  Fd fd{}; ///< Open for writing, and locked.
};

/// Creates `prefix`, a unique name and `suffix` in `folder`. On failure there is no descriptor, and
/// errno says why. A process's first call for a folder and prefix also reclaims them.
ScratchFile create_scratch(const Path& folder, std::string_view prefix, std::string_view suffix,
                           unsigned mode);

/// Removes the scratch with that prefix that nobody is using. It never fails.
void reclaim_scratch(const Path& folder, std::string_view prefix);

} // namespace cupack::base
