#include "emit/depfile.hpp"

#include <algorithm>

namespace cupack::emit {
namespace {

/// Make or Ninja has no escape for these.
bool is_unspellable(char c) { return base::contains("=;|\t\r\n\"&'*<>?^`", {&c, 1}); }

/// Most often such a character is in the checkout's own path, which a relative one leaves out.
std::string plainest(const base::Path& path, const base::Path& working_folder) {
  const auto awkwardness = [](const std::string& text) {
    return std::count_if(text.begin(), text.end(), is_unspellable);
  };
  if (awkwardness(path) == 0) {
    return path;
  }
  const auto relative = path.lexically_relative(working_folder);
  std::string text =
      !relative.empty() && awkwardness(relative) < awkwardness(path) ? relative : path;
  // Make would read these as an assignment, a recipe or a divider, but it matches wildcards.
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
    const auto word = escape(plainest(input, working_folder));
    text += " \\\n  " + word;
    empty_rules += word + ":\n";
  }
  return text + "\n\n" + empty_rules;
}

} // namespace cupack::emit
