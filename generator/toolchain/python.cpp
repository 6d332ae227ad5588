#include "toolchain/python.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "os/process.hpp"

namespace cupack::toolchain {
namespace {

/// find_spec would import the parents of a dotted name, so folders are followed by hand. The
/// working folder is left out of the search: a project may have a folder of the package's name.
constexpr const char* python_script = R"(
import sys
sys.path[:] = filter(None, sys.path)
import importlib.util, os, sysconfig
top, *below = sys.argv[1].split(".")
spec = top and importlib.util.find_spec(top)
folders = [os.path.join(f, *below) for f in spec and spec.submodule_search_locations or []]
found = ["", sysconfig.get_path("include"), next(filter(os.path.isdir, folders), ""), ""]
sys.stdout.flush()
sys.stdout.buffer.write(b"\0".join(map(os.fsencode, found)))
)";

} // namespace

PythonFolders ask_python(const std::optional<std::string>& interpreter,
                         const std::string& package) {
  const std::string how = "choose the interpreter with --python or CUPACK_PYTHON";
  const auto name = interpreter.value_or(base::variable(python_variable).value_or("python3"));
  const auto program = base::find_program(name);
  if (!program) {
    throw base::failure(fmt::format("there is no Python {}", base::quote(name)), how);
  }
  const auto outcome = os::run({.arguments = {*program, "-B", "-c", python_script, package},
                                .deadline = std::chrono::minutes(2)});
  // Whatever a start-up file prints comes before the first NUL, or after the last.
  const auto first = outcome.out.find('\0');
  const auto answer =
      first == std::string::npos ? "" : outcome.out.substr(first, outcome.out.rfind('\0') - first);
  const auto folders = base::split(answer, {"\0", 1});
  if (!outcome.ok() || folders.empty()) {
    throw base::failure(fmt::format("{} does not answer as Python 3 does: it {} {}",
                                    base::quote(program->native()), outcome.ending(),
                                    base::quote(base::trim(outcome.err).substr(0, 500))),
                        how);
  }
  if (!package.empty() && folders.size() < 2) {
    throw base::failure(
        fmt::format("{} has no package {}", base::quote(program->native()), base::quote(package)),
        "install it there, or " + how);
  }
  return {folders[0], package.empty() ? "" : folders[1]};
}

} // namespace cupack::toolchain
