#pragma once

#include "base/text.hpp"

#include <map>

namespace cupack::toolchain {

/// What `nvcc --dryrun` prints: the variables that it would set and the commands it would run.
struct DryRun {
  std::map<std::string, std::string> variables{};
  std::vector<base::Strings> commands{};
  std::string messages{}; ///< Every other line, such as a warning about a flag.
};

/// A variable is expanded only in a command's first word; the rest may be a user's text. A command
/// that cannot be split is an Error.
DryRun parse_dry_run(std::string_view text);

/// Splits at blanks, honouring quotes and backslashes as a shell does, but expanding nothing.
base::Strings split_words(std::string_view line);

} // namespace cupack::toolchain
