#include "driver/shared_library.hpp"

#include <ctime>
#include <dlfcn.h>
#include <pthread.h>

namespace cupack::driver {
namespace {

pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
thread_local bool locked_for_fork = false;

/// The wait is bounded, because the library's constructors may in turn wait for the fork: before
/// glibc 2.36, pthread_atfork does.
void before_fork() {
  timespec deadline{};
  ::clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_sec += 5;
  locked_for_fork = ::pthread_mutex_timedlock(&loading, &deadline) == 0;
}

void after_fork_in_parent() {
  if (locked_for_fork) {
    ::pthread_mutex_unlock(&loading);
  }
}

void after_fork_in_child() { ::pthread_mutex_init(&loading, nullptr); }

[[maybe_unused]] const int fork_handlers =
    ::pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);

} // namespace

void* open_shared_library(const char* name) {
  ::pthread_mutex_lock(&loading);
  void* library = ::dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  ::pthread_mutex_unlock(&loading);
  return library;
}

} // namespace cupack::driver
