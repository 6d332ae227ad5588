#pragma once

#include "base/files.hpp"
#include "os/preload/event_log.h"
#include "os/process.hpp"

#include <optional>

// Finds out which files a program and its children use, by preloading a small library into them
// (preload/). ptrace and seccomp would see static programs too, but they make a short compile a
// third slower, and disturb the programs and daemons that they watch.
namespace cupack::os {

/// One call that named a file.
struct FileEvent {
  cupack_event facts{};    ///< Its kind, and what it found.
  std::string_view path{}; ///< Absolute, and otherwise as the program spelt it.
  std::string_view text{};

  cupack_event_kind kind() const { return static_cast<cupack_event_kind>(facts.kind); }
};

struct Observation {
  std::vector<FileEvent> events{}; ///< In their order.
  /// If set, the events are not all that happened, and this says why.
  std::optional<std::string> incomplete{};
};

/// Reads the events of a log, without its header. They point into `bytes`.
Observation read_event_log(std::string_view bytes, std::string_view first_program);

/// Observes one run of a program. The log and the library live in memory and are reached through
/// /proc, so nothing depends on a folder that allows programs, or on room on a disk.
class Observer {
public:
  /// An Error if the system will not provide the memory.
  Observer();
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  ~Observer();

  /// The same invocation, observed. It must name its program by a path. Libraries that the user
  /// preloads stay, and come first.
  Invocation attach(Invocation invocation);
  /// Once the program has ended. The result points into this object.
  Observation result() const;

private:
  base::Fd log_;
  std::size_t size_;
  void* memory_ = nullptr;
  std::string program_;
};

} // namespace cupack::os
