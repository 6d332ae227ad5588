#include "base/interrupt.hpp"

#include "base/error.hpp"

#include <atomic>
#include <csignal>
#include <poll.h>
#include <sys/eventfd.h>

namespace cupack::base {
namespace {

std::atomic<bool> flag = false;
std::atomic<int> descriptor = -1;

void on_signal(int /*number*/) {
  const int saved = errno;
  flag = true;
  ::eventfd_write(descriptor, 1);
  errno = saved;
}

} // namespace

void catch_interrupts() {
  descriptor = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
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

bool interrupted() { return flag; }

void throw_if_interrupted() {
  if (flag) {
    throw Error(ErrorKind::interrupted, "interrupted");
  }
}

int interrupt_descriptor() { return descriptor; }

void sleep_for(std::chrono::milliseconds time) {
  pollfd watch{descriptor, POLLIN, 0};
  ::poll(&watch, 1, static_cast<int>(time.count()));
  throw_if_interrupted();
}

} // namespace cupack::base
