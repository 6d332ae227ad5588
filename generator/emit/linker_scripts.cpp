#include "emit/linker_scripts.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

namespace cupack::emit {

std::string script_that_links(std::string_view soname) {
  // ldconfig and lintian know a script by this opening.
  return fmt::format("/* GNU ld script, written by cupack. */\nINPUT(\"{}\")\n", soname);
}

std::string script_that_fails(std::string_view reason) {
  // A script's strings have no escapes.
  return fmt::format("ASSERT(0, \"{}\")\n", base::replace_all(reason, "\"", "'"));
}

} // namespace cupack::emit
