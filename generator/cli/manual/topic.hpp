#pragma once

#include "cli/command.hpp"

namespace cupack::cli::manual {

/// A command as the manual and the completions present it.
struct Topic {
  base::Strings words; ///< What is typed: {"cupack", "cache", "gc"}.
  std::string summary;
  std::string description;
  std::vector<Option> arguments; ///< The positional ones.
  std::vector<Option> options;   ///< The others, with those that the parser itself adds.
  std::vector<Topic> subtopics;

  std::string title(std::string_view separator = " ") const { return base::join(words, separator); }
  /// What follows the title in a usage line: "[PATH] -o TREE [OPTIONS]".
  std::string usage() const;
};

using Topics = std::vector<Topic>;

/// `root` and every command under it that is not hidden, each group before its members.
Topics topics_of(const Command& root);

/// {"-o", "--output"}
base::Strings spellings(const Option& option);
/// The help text, and then what the table says besides: choices, variable and repetition.
std::string explanation(const Option& option);

struct Paragraph {
  std::string text;
  bool verbatim = false; ///< It was indented, as an example is; its lines must stay as they are.
};

std::vector<Paragraph> paragraphs(std::string_view description);

/// Puts a backslash before each of the `special` characters.
std::string escape(std::string_view text, std::string_view special);

} // namespace cupack::cli::manual
