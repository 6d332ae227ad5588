#pragma once

#include "base/memo.hpp"
#include "cli/command.hpp"

// The options of the commands that use the toolchain or the cache.
namespace cupack::cli {

Option nvcc_option();
Option ccbin_option();
Option cache_dir_option();

/// By --cache-dir, or the user's own. Nothing for a user with no home.
std::optional<base::Path> cache_folder(const Arguments& arguments);
/// The remembered facts about this machine, such as tools' digests, in the cache folder.
base::Memo machine_memo(const Arguments& arguments);

Option offline_option(const std::string& help);
bool is_offline(const Arguments& arguments);
/// Whether that variable is 1. Anything but that, 0 or nothing is a usage Error.
bool is_switched_on(const std::string& variable);

} // namespace cupack::cli
