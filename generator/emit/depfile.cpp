#include "emit/depfile.hpp"

#include <algorithm>

namespace cupack::emit {
namespace {

/// Make or Ninja has no escape for these.
bool cannot_be_escaped(char c) { return base::contains("=;|\t\r\n\"&'*<>?^`", {&c, 1}); }

/// A form of `path` that a depfile can hold. A character that cannot be escaped is usually in the
/// checkout's own path, so a relative path often avoids it.
std::string representable_path(const base::Path& path, const base::Path& working_folder) {
  const auto unescapable_count = [](const std::string& text) {
    return std::count_if(text.begin(), text.end(), cannot_be_escaped);
  };
  if (unescapable_count(path) == 0) {
    return path;
  }
  const auto relative = path.lexically_relative(working_folder);
  std::string text =
      !relative.empty() && unescapable_count(relative) < unescapable_count(path) ? relative : path;
  // Make would read these as syntax. It expands wildcards, so '?' still matches the file.
  std::replace_if(
      text.begin(), text.end(),
      [](char c) {
        return base::contains("=;|\t\r\n", {&c, 1});
      },
      '?');
  return text;
}

std::string escape(std::string_view path) {
  std::string out;
  std::size_t backslashes = 0;
  for (const char c : path) {
    if (c == ' ') {
      out.append(backslashes + 1, '\\');
    } else if (c == '#' || c == ':') {
      out += '\\';
    } else if (c == '$') {
      out += '$';
    }
    backslashes = c == '\\' ? backslashes + 1 : 0;
    out += c;
  }
  return out;
}

} // namespace

std::string depfile(std::string_view output, const base::Strings& inputs,
                    const base::Path& working_folder) {
  std::string text = escape(output) + ':';
  std::string empty_rules;
  for (const auto& input : inputs) {
    const auto word = escape(representable_path(input, working_folder));
    text += " \\\n  " + word;
    empty_rules += word + ":\n";
  }
  return text + "\n\n" + empty_rules;
}

} // namespace cupack::emit
