#include "base/interrupt.hpp"

#include "base/error.hpp"

#include <atomic>
#include <csignal>
#include <poll.h>
#include <sys/eventfd.h>

namespace cupack::base {
namespace {

std::atomic<bool> was_interrupted = false;
std::atomic<int> interrupt_event = -1;

void on_signal(int /*number*/) {
  const int saved = errno;
  was_interrupted = true;
  ::eventfd_write(interrupt_event, 1);
  errno = saved;
}

} // namespace

void catch_interrupts() {
  interrupt_event = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    ::sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler == SIG_IGN) {
      continue; // Under nohup.
    }
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    ::sigaction(number, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
}

bool interrupted() { return was_interrupted; }

void throw_if_interrupted() {
  if (was_interrupted) {
    throw Error(ErrorKind::interrupted, "interrupted");
  }
}

int interrupt_descriptor() { return interrupt_event; }

void sleep_for(std::chrono::milliseconds time) {
  pollfd watch{interrupt_event, POLLIN, 0};
  ::poll(&watch, 1, static_cast<int>(time.count()));
  throw_if_interrupted();
}

} // namespace cupack::base
