// Runs a command under the observer and prints each path that it used, for comparing with strace.

#include "os/observer.hpp"

#include <cstdio>

int main(int argc, char** argv) {
  cupack::os::Observer observer;
  const auto outcome = cupack::os::run(observer.attach({{argv + 1, argv + argc}}));
  const auto [events, incomplete] = observer.result();
  for (const auto& event : events) {
    std::puts(std::string(event.path).c_str());
  }
  std::fputs((outcome.err + incomplete.value_or("")).c_str(), stderr);
  return outcome.ok() && !incomplete ? 0 : 1;
}
