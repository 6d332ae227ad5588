#pragma once

#include "base/memo.hpp"
#include "cli/command.hpp"

namespace cupack::cli {

Command probe_command();
Command init_command();
Command build_command();
Command link_command();
Command cache_command();

// Options that several of them take.
Option nvcc_option();
Option ccbin_option();
Option cache_dir_option();

/// By --cache-dir, or the user's own. Nothing for a user with no home.
std::optional<base::Path> cache_folder(const Arguments& arguments);
/// The notes on this machine that are kept in that folder.
base::Memo machine_memo(const Arguments& arguments);

} // namespace cupack::cli
