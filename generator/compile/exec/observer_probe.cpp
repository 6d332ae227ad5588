#include "compile/exec/observer_probe.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "os/observer.hpp"

#include <algorithm>

namespace cupack::compile {

bool observing_is_allowed() {
  const auto value = base::variable(observe_variable).value_or("1");
  if (value != "0" && value != "1") {
    throw base::usage_error(fmt::format("{} cannot be {}", observe_variable, base::quote(value)),
                            "set it to 1 or 0");
  }
  return value == "1";
}

std::optional<std::string> probe_observer(const toolchain::Toolchain& toolchain) {
  if (!observing_is_allowed()) {
    return fmt::format("{} is 0", observe_variable);
  }
  const base::TempFolder folder;
  base::write_file(folder.path() / "probe.cpp", "#include <planted.h>\n");
  base::write_file(folder.path() / "second/planted.h", "");
  base::make_folders(folder.path() / "first");
  try {
    os::Observer observer;
    // A wrapper such as sccache preprocesses by itself, but has a daemon do the compiling.
    const char* action = toolchain.host_is_wrapper ? "-c" : "-E";
    os::Invocation invocation{
        {toolchain.host_compiler.path, action, "-Ifirst", "-Isecond", "probe.cpp"},
        folder.path(),
        toolchain.step_environment()};
    invocation.environment["TMPDIR"] = folder.path().string();
    const auto outcome = os::run(observer.attach(std::move(invocation)));
    const auto [events, incomplete] = observer.result();
    if (!outcome.ok() || incomplete) {
      return incomplete.value_or("the host compiler fails under the observer");
    }
    const bool saw_the_miss = std::any_of(events.begin(), events.end(), [](const auto& event) {
      return event.path.ends_with("/first/planted.h") && event.facts.mode == 0;
    });
    if (!saw_the_miss) {
      return "the host compiler finds its headers by means of its own";
    }
  } catch (const base::Error& error) {
    if (error.kind() == base::ErrorKind::interrupted) {
      throw;
    }
    return error.message();
  }
  return std::nullopt;
}

} // namespace cupack::compile
