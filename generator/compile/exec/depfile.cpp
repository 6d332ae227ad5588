#include "compile/exec/depfile.hpp"

#include "base/error.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

std::string_view after_target(std::string_view text) {
  for (auto at = text.find(':'); at != std::string_view::npos; at = text.find(':', at + 1)) {
    if (base::trim(text.substr(at + 1, 1)).empty()) {
      return text.substr(at + 1);
    }
  }
  throw base::failure("the compiler's list of the files that it read has no rule");
}

} // namespace

base::Strings parse_depfile(std::string_view text) {
  text = after_target(text);
  base::Strings paths(1);
  const auto end_path = [&] {
    if (!paths.back().empty()) {
      paths.emplace_back();
    }
  };
  for (std::size_t at = 0; at < text.size() && text[at] != '\n'; ++at) {
    const char c = text[at];
    if (c == '\\') {
      const auto run = std::min(text.find_first_not_of('\\', at), text.size()) - at;
      const char next = at + run < text.size() ? text[at + run] : '\0';
      const bool blank = next == ' ' || next == '\t';
      // Backslashes are doubled only before a blank; elsewhere just the last one escapes.
      const bool escapes = blank ? run % 2 == 1 : next == '\n' || next == '#' || next == ':';
      paths.back().append(blank ? run / 2 : run - (escapes ? 1 : 0), '\\');
      at += run - (escapes ? 0 : 1);
      if (escapes && next == '\n') {
        end_path();
      } else if (escapes) {
        paths.back() += next;
      }
    } else if (c == ' ' || c == '\t') {
      end_path();
    } else {
      paths.back() += c;
      at += text.substr(at, 2) == "$$" ? 1 : 0;
    }
  }
  std::erase(paths, "");
  return paths;
}

base::Strings parse_depfile_by_lines(std::string_view text) {
  base::Strings paths;
  for (auto line : base::lines(after_target(text))) {
    const bool goes_on = line.ends_with('\\');
    line = base::trim(line.substr(0, line.size() - (goes_on ? 1 : 0)));
    if (!line.empty()) {
      paths.push_back(base::replace_all(line, "\\ ", " "));
    }
    if (!goes_on) {
      break;
    }
  }
  return paths;
}

} // namespace cupack::compile
