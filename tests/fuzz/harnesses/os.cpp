#include "fuzz/harness.hpp"
#include "os/jobserver.hpp"
#include "os/observer.hpp"

namespace cupack::fuzz {

void events(std::string_view input) {
  const auto lies_in_input = [&](std::string_view part) {
    return part.data() >= input.data() && part.data() + part.size() <= input.data() + input.size();
  };
  for (const auto& event : os::read_event_log(input, "/usr/bin/g++").events) {
    require(event.path.starts_with('/'), "an event's path is absolute");
    require(lies_in_input(event.path) && lies_in_input(event.text), "an event lies in its log");
  }
}

void makeflags(std::string_view input) {
  const auto flags = os::MakeFlags::parse(input);
  require(flags.jobs != 0U, "make allows at least one job");
  require(flags.jobserver.size() <= input.size(), "the jobserver's address is part of the text");
}

} // namespace cupack::fuzz
