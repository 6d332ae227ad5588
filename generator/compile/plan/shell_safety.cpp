#include "compile/plan/shell_safety.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace cupack::compile {

void refuse_shell_syntax(std::string_view text, Quoting quoting) {
  const std::string_view special = quoting == Quoting::none ? "$`\"\\\n;&|<>()'*?" : "$`\"\\\n";
  if (const auto at = text.find_first_of(special); at != std::string_view::npos) {
    throw base::usage_error(
        fmt::format("nvcc would hand {} to a shell, where {} has a meaning", base::quote(text),
                    base::quote(text.substr(at, 1))),
        "use the staged engine, which runs no shell, or do without that character");
  }
}

bool survives_shell(std::string_view word) {
  return std::all_of(word.begin(), word.end(), [](char c) {
    return base::is_alnum(c) || base::contains("_-+=./:@%", {&c, 1});
  });
}

} // namespace cupack::compile
