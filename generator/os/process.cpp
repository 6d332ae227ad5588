#include "os/process.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/stopwatch.hpp"

#include <array>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cupack::os {
namespace {

/// Set if the limit was raised. A program that uses select() relies on the usual one.
std::optional<rlimit> original_descriptor_limit;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw base::system_failure("call", "pipe");
    }
    reader = base::Fd(ends[0]);
    writer = base::Fd(ends[1]);
  }
  base::Fd reader;
  base::Fd writer;
};

base::Strings environment_for(const EnvironmentChanges& changes) {
  base::Strings entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : changes) {
    if (value) {
      entries.push_back(name + '=' + *value);
    }
  }
  return entries;
}

std::vector<char*> c_array(const base::Strings& words) {
  std::vector<char*> array;
  for (const auto& word : words) {
    array.push_back(const_cast<char*>(word.c_str()));
  }
  array.push_back(nullptr);
  return array;
}

struct Launch {
  const char* program;
  char** arguments;
  char** environment;
  const char* folder;
  std::array<int, 3> streams;
  const rlimit* descriptor_limit;
  int error;
};

// Runs in the parent's memory until execve, so it makes system calls only. posix_spawn would do
// but that it cannot ask for the parent-death signal.
__attribute__((no_sanitize("address"))) int become_child(void* data) {
  auto& launch = *static_cast<Launch*>(data);
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::signal(SIGPIPE, SIG_DFL);
  for (int stream = 0; stream < 3; ++stream) {
    ::dup2(launch.streams[stream], stream);
  }
  if (launch.descriptor_limit != nullptr) {
    ::setrlimit(RLIMIT_NOFILE, launch.descriptor_limit);
  }
  if (*launch.folder == '\0' || ::chdir(launch.folder) == 0) {
    ::execve(launch.program, launch.arguments, launch.environment);
  }
  launch.error = errno;
  return 127;
}

class Child {
public:
  Child(const Invocation& invocation, const base::Fd& out, const base::Fd& err) {
    const auto& name = invocation.arguments.at(0);
    const auto path = invocation.environment.find("PATH");
    const auto program = base::find_program(
        name, path != invocation.environment.end() ? path->second : base::variable("PATH"));
    if (!program) {
      throw base::system_failure("run", name, base::is_file(name) ? EACCES : ENOENT);
    }
    const base::Strings environment = environment_for(invocation.environment);
    auto argv = c_array(invocation.arguments);
    auto envp = c_array(environment);
    const base::Fd nothing = base::open_file("/dev/null", O_RDONLY);
    Launch launch{program->c_str(),
                  argv.data(),
                  envp.data(),
                  invocation.folder.c_str(),
                  {nothing.get(), out.get(), err.get()},
                  original_descriptor_limit ? &*original_descriptor_limit : nullptr,
                  0};
    std::vector<char> stack(std::size_t{64} << 10);
    pid_ = ::clone(become_child, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | SIGCHLD,
                   &launch);
    if (pid_ < 0) {
      throw base::system_failure("run", name);
    }
    if (launch.error != 0) {
      kill();
      throw base::system_failure("run", name, launch.error);
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  /// Becomes readable when the process ends. Not valid before Linux 5.3.
  base::Fd watch_end() const {
    return base::Fd(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
  }

  /// Gives up on a process that does not die: one stuck in a driver call never would.
  void kill() {
    if (pid_ <= 0) {
      return;
    }
    ::kill(-pid_, SIGKILL);
    for (int tries = 0; tries < 2000 && ::waitpid(pid_, nullptr, WNOHANG) == 0; ++tries) {
      ::usleep(1000);
    }
    pid_ = -1;
  }

  void wait(Outcome& outcome) {
    // While it is not reaped its number cannot be reused, so the group is still ours to kill.
    siginfo_t ignored{};
    TEMP_FAILURE_RETRY(::waitid(P_PID, pid_, &ignored, WEXITED | WNOWAIT));
    ::kill(-pid_, SIGKILL);
    int status = 0;
    rusage usage{};
    if (TEMP_FAILURE_RETRY(::wait4(std::exchange(pid_, -1), &status, 0, &usage)) < 0) {
      throw base::system_failure("call", "wait4");
    }
    outcome.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome.peak_bytes = static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
  }

private:
  pid_t pid_ = -1;
};

void drain(pollfd& watch, std::string& into) {
  if (watch.revents == 0) {
    return;
  }
  std::array<char, 16384> buffer;
  const ssize_t got = TEMP_FAILURE_RETRY(::read(watch.fd, buffer.data(), buffer.size()));
  if (got > 0) {
    into.append(buffer.data(), got);
  } else {
    watch.fd = -1;
  }
}

} // namespace

std::string Outcome::ending() const {
  if (stopped) {
    return "did not finish in time";
  }
  if (signal != 0) {
    return fmt::format("was killed by signal {} ({})", signal, ::strsignal(signal));
  }
  return fmt::format("exited with status {}", exit_code);
}

Outcome run(const Invocation& invocation) {
  base::throw_if_interrupted();
  Pipe out;
  Pipe err;
  Child child(invocation, out.writer, err.writer);
  out.writer = base::Fd();
  err.writer = base::Fd();

  Outcome outcome;
  const base::Stopwatch clock;
  const base::Fd end = child.watch_end();
  std::array<pollfd, 5> watches{{{out.reader.get(), POLLIN, 0},
                                 {err.reader.get(), POLLIN, 0},
                                 {invocation.cancel_descriptor, POLLIN, 0},
                                 {base::interrupt_descriptor(), POLLIN, 0},
                                 {end.get(), POLLIN, 0}}};
  while (end || watches[0].fd >= 0 || watches[1].fd >= 0) {
    int wait_ms = -1;
    if (invocation.deadline) {
      const auto left = static_cast<double>(invocation.deadline->count()) - clock.elapsed_ms();
      wait_ms = std::max(0, static_cast<int>(left));
    }
    const int ready = ::poll(watches.data(), watches.size(), wait_ms);
    base::throw_if_interrupted();
    if (wait_ms == 0 || (ready > 0 && watches[2].revents != 0)) {
      outcome.stopped = true;
      return outcome;
    }
    // A daemon that the child started may hold the pipes open for ever.
    if (ready == 1 && watches[4].revents != 0) {
      break;
    }
    if (ready > 0) {
      drain(watches[0], outcome.out);
      drain(watches[1], outcome.err);
    }
  }
  child.wait(outcome);
  return outcome;
}

void prepare_to_run_programs() {
  // While SIGCHLD is ignored, the kernel discards children's exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);

  // Otherwise the next file to be opened would take a closed stream's number, and get its output.
  // These are read-only, so that writing to a closed stream still fails.
  for (int stream = 0; stream < 3; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) {
      ::open("/dev/null", O_RDONLY);
    }
  }

  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
    original_descriptor_limit = limit;
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
}

std::uint64_t descriptor_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : base::no_limit;
}

} // namespace cupack::os
