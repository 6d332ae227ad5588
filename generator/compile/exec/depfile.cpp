#include "compile/exec/depfile.hpp"

#include "base/error.hpp"

#include <algorithm>
#include <set>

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

// A header has a dot for each level before it. A precompiled one has "!" if it was used, and then
// the source follows on a line of its own; or "x" if it was not.
base::Strings take_precompiled_headers(std::string& messages) {
  base::Strings used;
  std::set<std::string_view> headers;
  std::string rest;
  bool source_follows = false;
  for (const auto line : base::lines(messages)) {
    const auto mark = line.substr(0, line.find(' '));
    const auto sign = mark.substr(std::min(mark.find_first_not_of('.'), mark.size()));
    if (!mark.empty() && mark != line && base::contains({"", "!", "x"}, sign)) {
      const auto path = *headers.insert(line.substr(mark.size() + 1)).first;
      source_follows = sign == "!";
      if (source_follows) {
        used.emplace_back(path);
      }
    } else if (std::exchange(source_follows, false) && line.starts_with(' ')) {
      headers.insert(line.substr(1));
    } else if (!headers.contains(line) && line != "Multiple include guards may be useful for:") {
      rest.append(line).append("\n");
    }
  }
  messages = std::move(rest);
  return used;
}

} // namespace cupack::compile
