#include "compile/inputs/time_macros.hpp"

#include "base/text.hpp"

#include <cstring>

namespace cupack::compile {

TimeMacros TimeMacros::in(std::string_view text) {
  if (text.substr(0, 16).find('\0') != std::string_view::npos) {
    return {};
  }
  const auto joined = base::replace_all(base::replace_all(text, "\\\r\n", ""), "\\\n", "");
  // Headers are full of underscores, on which memmem is several times as fast as string::find.
  const auto has = [&](std::string_view name) {
    return ::memmem(joined.data(), joined.size(), name.data(), name.size()) != nullptr;
  };
  return {has("__DATE__") || has("__TIME__"), has("__TIMESTAMP__")};
}

} // namespace cupack::compile
