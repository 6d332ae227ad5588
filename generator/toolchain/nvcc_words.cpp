#include "toolchain/nvcc_words.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "toolchain/dry_run.hpp"

#include <algorithm>

namespace cupack::toolchain {
namespace {

/// Divides at blanks that are neither escaped nor between double quotes, and removes nothing.
base::Strings words_as_written(std::string_view text) {
  base::Strings words(1);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (!quoted && base::contains(" \t\r\n", {&c, 1})) {
      words.emplace_back();
      continue;
    }
    words.back() += c;
    if (c == '\\' && at + 1 < text.size()) {
      words.back() += text[++at];
    }
    quoted = quoted != (c == '"');
  }
  if (quoted) {
    throw base::failure(fmt::format("a quote is not closed in {}", base::quote(words.back())));
  }
  std::erase(words, "");
  return words;
}

bool announces_a_define(std::string_view word) { return word == "-D" || word == "--define-macro"; }

/// Whether a word with a single quote stands where nvcc would take it for a source file.
bool has_shell_quoting(const base::Strings& words) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    const bool is_define = at > 0 && announces_a_define(words[at - 1]);
    if (base::contains(words[at], "'") && !words[at].starts_with('-') &&
        (words[at].starts_with('\'') || !is_define)) {
      return true;
    }
  }
  return false;
}

/// nvcc first resolves backslashes, and then removes every double quote that has none before it.
std::string unquote_file_word(std::string_view word) {
  std::string out;
  bool after_backslash = false;
  for (std::size_t at = 0; at < word.size(); ++at) {
    at += word[at] == '\\' && at + 1 < word.size() ? 1 : 0;
    if (word[at] != '"' || after_backslash) {
      out += word[at];
    }
    after_backslash = word[at] == '\\' && !after_backslash;
  }
  return out;
}

bool begins_a_macro(std::string_view text) {
  return !text.empty() && (base::is_alnum(text.front()) || text.front() == '_');
}

bool is_attached_define(std::string_view word) {
  constexpr std::string_view long_form = "--define-macro=";
  return (word.starts_with("-D") && begins_a_macro(word.substr(2))) ||
         (word.starts_with(long_form) && begins_a_macro(word.substr(long_form.size())));
}

} // namespace

base::Strings split_list(std::string_view text) {
  base::Strings items(1);
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) {
      items.back() += text[++at];
    } else if (text[at] == ',' && !quoted) {
      items.emplace_back();
    } else {
      quoted = quoted != (text[at] == '"');
      items.back() += text[at];
    }
  }
  std::erase(items, "");
  return items;
}

base::Strings words_of_options_file(std::string_view text) {
  auto words = words_as_written(text);
  if (has_shell_quoting(words)) {
    return split_words(text);
  }
  std::transform(words.begin(), words.end(), words.begin(), unquote_file_word);
  return words;
}

base::Strings words_of_variable(std::string_view text) {
  const auto written = words_as_written(text);
  if (has_shell_quoting(written)) {
    return split_words(text);
  }
  base::Strings words;
  for (const auto& word : written) {
    const bool is_define =
        is_attached_define(word) ||
        (!words.empty() && announces_a_define(words.back()) && begins_a_macro(word));
    const bool has_apostrophe = std::count(word.begin(), word.end(), '\'') % 2 == 1;
    base::append(words, is_define || has_apostrophe ? base::Strings{word} : split_words(word));
  }
  return words;
}

bool takes_words_for_a_tool(std::string_view word) {
  return (word.starts_with("-X") || word.ends_with("-options")) && !base::contains(word, "=");
}

} // namespace cupack::toolchain
