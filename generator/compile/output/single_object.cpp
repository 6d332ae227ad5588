#include "compile/output/single_object.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "emit/linker_scripts.hpp"
#include "toolchain/host.hpp"

namespace cupack::compile {

std::string link_single_object(std::string_view archive, const toolchain::Toolchain* toolchain) {
  const auto failing = [](std::string_view cause) {
    return emit::script_that_fails(fmt::format(
        "cupack could not make this module into one object, so link its .a file instead: {}",
        cause));
  };
  const auto linker =
      toolchain != nullptr ? toolchain::find_utility("ld", *toolchain) : base::find_program("ld");
  if (!linker) {
    return failing("there is no ld on PATH");
  }
  const base::TempFolder scratch;
  base::write_file(scratch.path() / "module.a", archive);
  const auto outcome =
      os::run({.arguments = {*linker, "-r", "--whole-archive", "module.a", "-o", "module.o"},
               .folder = scratch.path(),
               .environment = {{"LC_ALL", "C"}}});
  if (outcome.ok()) {
    return base::read_file(scratch.path() / "module.o");
  }
  // The machine's trouble passes, so it must not be kept as a result.
  if (outcome.signal != 0 || base::contains(outcome.err, "No space left") ||
      base::contains(outcome.err, "quota exceeded") ||
      base::contains(outcome.err, "memory exhausted")) {
    throw base::failure(fmt::format("ld {}: {}", outcome.ending(), base::trim(outcome.err)),
                        "free some memory, or some space in TMPDIR");
  }
  return failing(base::trim(outcome.err));
}

} // namespace cupack::compile
