#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

#include <chrono>
#include <map>

namespace cupack::os {

/// Variables to set, or with no value to unset, on top of this process's own.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

/// A program to run. No shell ever reads it.
struct Invocation {
  base::Strings arguments{}; ///< The first is the program: a path, or a name on the child's PATH.
  base::Path folder{};
  EnvironmentChanges environment{};
  std::optional<std::chrono::milliseconds> deadline{};
  int cancel_descriptor = -1; ///< The child is killed when this becomes readable.
};

struct Outcome {
  int exit_code = 0;
  int signal = 0;
  bool stopped = false; ///< Killed by the deadline or the cancel descriptor.
  std::string out;
  std::string err;
  std::uint64_t peak_bytes = 0;

  bool ok() const { return exit_code == 0 && signal == 0 && !stopped; }
  /// "exited with status 2", "was killed by signal 9 (Killed)".
  std::string ending() const;
};

/// Runs the program in a process group of its own, with no input. However the call ends, that
/// group is dead; the program also dies if this process is killed. A program that cannot start is
/// an Error.
Outcome run(const Invocation& invocation);

/// For the start of main. Undoes what a parent may have left that would break running programs:
/// an ignored SIGCHLD, blocked signals, closed standard streams, and a low soft limit on open
/// files. Programs that are run get the original limit.
void prepare_to_run_programs();

/// How many files this process may have open.
std::uint64_t descriptor_limit();

} // namespace cupack::os
