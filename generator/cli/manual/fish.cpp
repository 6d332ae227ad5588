#include "base/format.hpp"
#include "cli/manual/formats.hpp"

namespace cupack::cli::manual {
namespace {

constexpr std::string_view preamble =
    R"(# fish completion for cupack, from 'cupack completions fish'.

# Whether the words so far begin with these.
function __cupack_in
    set -l words (commandline -opc)
    set -e words[1]
    string match -q -- "$argv *" "$words "
end

# Whether they are exactly these.
function __cupack_at
    set -l words (commandline -opc)
    set -e words[1]
    test "$words" = "$argv"
end

complete -c cupack -f
)";

std::string fish_literal(std::string_view text) { return fmt::format("'{}'", escape(text, "\\'")); }

std::string values(const Option& option) {
  if (!option.choices.empty()) {
    return " -f -a " + fish_literal(base::join(option.choices, " "));
  }
  if (option.takes == Takes::folder) {
    return " -f -a '(__fish_complete_directories)'";
  }
  return option.takes == Takes::file || option.takes == Takes::path ? " -F" : " -f";
}

std::string rules(const Topic& topic) {
  const auto start =
      fmt::format("complete -c cupack -n '__cupack_{}{}'", topic.subtopics.empty() ? "in" : "at",
                  topic.title().substr(topic.words.front().size()));
  std::string text = "\n";
  for (const auto& subtopic : topic.subtopics) {
    text += fmt::format("{} -a {} -d {}\n", start, subtopic.words.back(),
                        fish_literal(subtopic.summary));
  }
  for (const auto& argument : topic.arguments) {
    text += fmt::format("{}{}\n", start, values(argument));
  }
  for (const auto& option : topic.options) {
    text += start;
    for (const auto& name : spellings(option)) {
      text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    }
    text += fmt::format("{} -d {}\n", option.takes == Takes::nothing ? "" : " -r" + values(option),
                        fish_literal(option.help));
  }
  return text;
}

} // namespace

std::string fish_completion(const Topics& topics) {
  std::string text(preamble);
  for (const auto& topic : topics) {
    text += rules(topic);
  }
  return text;
}

} // namespace cupack::cli::manual
