#include "os/observer.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"

#include <algorithm>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace cupack::os {
namespace {

constexpr unsigned char preload_library[] = {
#include "os/preload_library.inc"
};

/// Room for about two million events. Only the pages that are written take memory.
constexpr std::size_t largest_log = std::size_t{256} << 20;

base::Fd memory_file(const char* name) {
  base::Fd file(::memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file) {
    throw base::system_failure("call", "memfd_create");
  }
  return file;
}

/// How other processes reach a descriptor of ours, whichever of their own they close.
std::string path_for_children(const base::Fd& file) {
  std::error_code no_proc;
  return fmt::format("/proc/{}/fd/{}",
                     std::filesystem::read_symlink("/proc/self", no_proc).native(), file.get());
}

const base::Fd& library_file() {
  static const base::Fd file = [] {
    base::Fd made = memory_file("cupack-observer");
    base::write_all(made, {reinterpret_cast<const char*>(preload_library), sizeof preload_library},
                    "the observer");
    return made;
  }();
  return file;
}

/// A file over `ulimit -f` would get this process killed, even one in memory.
std::size_t allowed_log_size() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  if (limit.rlim_cur < sizeof preload_library) {
    throw base::system_failure("create", "the observer", EFBIG);
  }
  return std::min<rlim_t>(largest_log, limit.rlim_cur);
}

} // namespace

Observation read_event_log(std::string_view bytes, std::string_view first_program) {
  Observation observation;
  // For each program: how often it was started, less how often it announced itself.
  std::map<std::string_view, std::int64_t> unannounced{{first_program, 1}};
  while (!bytes.empty()) {
    FileEvent event;
    bytes.copy(reinterpret_cast<char*>(&event.facts), sizeof event.facts);
    if (event.facts.length < sizeof event.facts + 2 || event.facts.length > bytes.size()) {
      observation.incomplete = "a program died while it was being observed";
      return observation;
    }
    auto strings = bytes.substr(sizeof event.facts, event.facts.length - sizeof event.facts);
    bytes.remove_prefix(event.facts.length);
    event.path = strings.substr(0, strings.find('\0'));
    strings.remove_prefix(std::min(event.path.size() + 1, strings.size()));
    event.text = strings.substr(0, strings.find('\0'));
    if (event.facts.kind == CUPACK_EVENT_STARTING) {
      ++unannounced[event.text];
    } else if (event.facts.kind == CUPACK_EVENT_STARTED ||
               event.facts.kind == CUPACK_EVENT_START_FAILED) {
      --unannounced[event.text];
    } else if (event.facts.kind >= CUPACK_EVENT_BLIND || !event.path.starts_with('/')) {
      observation.incomplete = event.text;
    } else {
      observation.events.push_back(event);
    }
  }
  for (const auto& [program, count] : unannounced) {
    if (count > 0 && !observation.incomplete) {
      observation.incomplete =
          base::quote(program) + " ignored LD_PRELOAD, as a static program does";
    }
  }
  const auto is_unexpected = [](const auto& entry) { return entry.second < 0; };
  if (!observation.incomplete &&
      std::any_of(unannounced.begin(), unannounced.end(), is_unexpected)) {
    observation.incomplete = "a program was started by one that is not observed";
  }
  return observation;
}

Observer::Observer() : log_(memory_file("cupack-events")), size_(allowed_log_size()) {
  library_file();
  if (::ftruncate(log_.get(), static_cast<off_t>(size_)) != 0 ||
      ::fcntl(log_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0 ||
      (memory_ = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, log_.get(), 0)) == MAP_FAILED) {
    throw base::system_failure("create", "the observer's log");
  }
}

Observer::~Observer() { ::munmap(memory_, size_); }

Invocation Observer::attach(Invocation invocation) {
  program_ = invocation.arguments.at(0);
  const auto theirs = base::variable("LD_PRELOAD");
  invocation.environment["LD_PRELOAD"] =
      (theirs ? *theirs + ':' : "") + path_for_children(library_file());
  invocation.environment[CUPACK_EVENT_LOG_VARIABLE] = path_for_children(log_);
  return invocation;
}

Observation Observer::result() const {
  const auto* header = static_cast<const cupack_event_log*>(memory_);
  const std::uint64_t used = header->used;
  if (used > size_ - sizeof *header) {
    return {.incomplete = "the programs used too many files"};
  }
  return read_event_log({reinterpret_cast<const char*>(header + 1), used}, program_);
}

} // namespace cupack::os
