#include "emit/depfile.hpp"

namespace cupack::emit {
namespace {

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

std::string depfile(std::string_view output, const base::Strings& inputs) {
  std::string text = escape(output) + ':';
  std::string empty_rules;
  for (const auto& input : inputs) {
    if (input.find_first_of("\r\n") == std::string::npos) {
      text += " \\\n  " + escape(input);
      empty_rules += escape(input) + ":\n";
    }
  }
  return text + "\n\n" + empty_rules;
}

} // namespace cupack::emit
