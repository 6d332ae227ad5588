#include "emit/depfile.hpp"

#include "base/environment.hpp"

#include <algorithm>
#include <glob.h>

namespace cupack::emit {
namespace {

/// Whether make, which expands wildcards, would take other files for this one.
bool is_pattern_with_matches(const std::string& path) {
  if (!base::contains(path, "[")) {
    return false;
  }
  glob_t matches{};
  const bool found =
      ::glob(path.c_str(), GLOB_NOSORT, nullptr, &matches) == 0 && path != matches.gl_pathv[0];
  ::globfree(&matches);
  return found;
}

/// `path` with a '?' for each character that make would read as syntax, and has no escape that
/// Ninja knows too. As a wildcard it still matches the file, while Ninja finds none and so
/// rebuilds.
std::string with_wildcards(std::string path, bool brackets_too) {
  for (std::size_t i = 0; i < path.size(); ++i) {
    const char c = path[i];
    // "a(b)" is a member of an archive, and "a &:" a group of targets.
    const bool bad_ending = i + 1 == path.size() && base::contains(")& :\\", {&c, 1});
    const bool ends_word = c == ')' && path[i + 1] == ' ';
    if (base::contains("=;|\t\r\n\v\f", {&c, 1}) || bad_ending || ends_word ||
        (c == '[' && brackets_too) || (c == '\\' && base::contains("#:%", {&path[i + 1], 1}))) {
      path[i] = '?';
    }
  }
  if (path.find_first_of("?*") != std::string::npos) {
    std::replace_if(
        path.begin(), path.end(), [](char c) { return c == '\\' || c == '['; }, '?');
  }
  return path;
}

/// How many characters keep Ninja from finding the file.
std::ptrdiff_t unreadable_count(const std::string& word) {
  return std::count_if(word.begin(), word.end(), [](char c) {
    return base::contains("\"&'*<>?^`\x7F", {&c, 1}) || (c > 0 && c < ' ');
  });
}

/// A form of `path` that a depfile can hold. A character that cannot be escaped is usually in the
/// checkout's own path, so a relative path often avoids it.
std::string representable_path(const base::Path& path, const base::Path& working_folder) {
  const bool brackets_too = is_pattern_with_matches(path);
  auto best = with_wildcards(path, brackets_too);
  if (unreadable_count(best) == 0) {
    return best;
  }
  // After "/." a folder's last character is no longer the word's. A file "a(b)" gets it too, since
  // make takes even a wildcard's match for a member of an archive, and may run ar on it. Ninja
  // drops the "/.", while make finds no such file and so rebuilds.
  const bool like_a_member = path.native().ends_with(')') && base::contains(path.native(), "(");
  const char* suffix = like_a_member || base::is_folder(path) ? "/." : "";
  best = with_wildcards(path.native() + suffix, brackets_too);
  const auto relative = path.lexically_relative(working_folder).native();
  const char* prefix = relative.starts_with('~') ? "./" : "";
  const auto other = with_wildcards(prefix + relative + suffix, brackets_too);
  return !relative.empty() && unreadable_count(other) < unreadable_count(best) ? other : best;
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
  // To make, a target with a '%' is a pattern. Ninja does not know the escape for it.
  const bool for_make = base::variable("MAKELEVEL").has_value();
  std::string text = base::replace_all(escape(output), "%", for_make ? "\\%" : "%") + ':';
  std::string empty_rules;
  for (const auto& input : inputs) {
    const auto word = escape(representable_path(input, working_folder));
    text += " \\\n  " + word;
    // A pattern rule counts only if it has a recipe. Ninja passes over the ';'.
    empty_rules += word + (base::contains(word, "%") ? ": ;\n" : ":\n");
  }
  return text + "\n\n" + empty_rules;
}

} // namespace cupack::emit
