#include "compile/inputs/text_traits.hpp"

#include <algorithm>
#include <cstring>

namespace cupack::compile {
namespace {

/// Headers are full of underscores, on which memmem is several times as fast as string::find.
bool mentions(std::string_view text, std::string_view part) {
  return ::memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

} // namespace

TimeMacros TimeMacros::in(std::string_view text) {
  if (text.substr(0, 16).find('\0') != std::string_view::npos) {
    return {};
  }
  const auto joined = base::replace_all(base::replace_all(text, "\\\r\n", ""), "\\\n", "");
  return {mentions(joined, "__DATE__") || mentions(joined, "__TIME__"),
          mentions(joined, "__TIMESTAMP__")};
}

TextTraits TextTraits::of(std::string_view bytes, const base::Strings& local_folders) {
  TextTraits traits{.time_macros = TimeMacros::in(bytes),
                    .names_local_folder =
                        std::any_of(local_folders.begin(), local_folders.end(),
                                    [&](const auto& folder) { return mentions(bytes, folder); }),
                    .is_script = bytes.starts_with("#!")};
  if (mentions(bytes, "once") || mentions(bytes, "import")) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    traits.read_once_as =
        base::Checksum::of(bytes.substr(bytes.starts_with(byte_order_mark) ? 3 : 0));
  }
  return traits;
}

} // namespace cupack::compile
