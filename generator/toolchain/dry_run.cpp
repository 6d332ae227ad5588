#include "toolchain/dry_run.hpp"

#include "base/error.hpp"
#include "base/format.hpp"

#include <utility>

namespace cupack::toolchain {
namespace {

std::size_t name_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && (base::is_alnum(text[length]) || text[length] == '_')) {
    ++length;
  }
  return length;
}

void expand_program(std::string& word, const std::map<std::string, std::string>& variables) {
  if (word.starts_with('$')) {
    const auto length = name_length(std::string_view(word).substr(1));
    if (const auto found = variables.find(word.substr(1, length)); found != variables.end()) {
      word.replace(0, length + 1, found->second);
    }
  }
}

/// With --threads, which a wrapper may add, each command ends in "> FILE 2>FILE".
void drop_redirections(base::Strings& words) {
  if (words.size() > 3 && words.back().starts_with("2>") && words[words.size() - 3] == ">") {
    words.resize(words.size() - 3);
  }
}

} // namespace

base::Strings split_words(std::string_view line) {
  base::Strings words;
  bool in_word = false;
  char open_quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (open_quote == 0 && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) {
      words.emplace_back();
    }
    const auto next = line.substr(at + 1, 1);
    if (c == '\\' && !next.empty() &&
        (open_quote == 0 || (open_quote == '"' && base::contains("\"\\$`", next)))) {
      words.back() += line[++at];
    } else if (open_quote == 0 && (c == '"' || c == '\'')) {
      open_quote = c;
    } else if (open_quote != 0 && c == open_quote) {
      open_quote = 0;
    } else {
      words.back() += c;
    }
  }
  if (open_quote != 0) {
    throw base::failure(fmt::format("a quote is not closed in {}", base::quote(line)));
  }
  return words;
}

DryRun parse_dry_run(std::string_view text) {
  DryRun run;
  for (auto line : base::lines(text)) {
    if (!line.starts_with("#$ ")) {
      run.messages += fmt::format("{}\n", line);
      continue;
    }
    line.remove_prefix(3);
    if (const auto length = name_length(line); length > 0 && line.substr(length, 1) == "=") {
      run.variables[std::string(line.substr(0, length))] = line.substr(length + 1);
    } else if (auto words = split_words(line); !words.empty()) {
      expand_program(words.front(), run.variables);
      drop_redirections(words);
      run.commands.push_back(std::move(words));
    }
  }
  return run;
}

} // namespace cupack::toolchain
