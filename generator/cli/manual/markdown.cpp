#include "base/format.hpp"
#include "cli/manual/formats.hpp"

namespace cupack::cli::manual {
namespace {

std::string plain(std::string_view text) { return escape(text, "\\*<[|"); }

std::string command_table(const Topic& group) {
  std::string text = "\n| command | does |\n|---|---|\n";
  for (const auto& topic : group.subtopics) {
    text += fmt::format("| [`{}`](#{}) | {} |\n", topic.words.back(), topic.title("-"),
                        plain(topic.summary));
  }
  return text;
}

std::string option_table(const Topic& topic) {
  std::string rows;
  for (const auto& argument : topic.arguments) {
    rows += fmt::format("| `{}` | {} |\n", argument.name, plain(explanation(argument)));
  }
  for (const auto& option : topic.options) {
    if (option.name != "--help") {
      const auto label = base::join(spellings(option), ", ") + ' ' + option.value;
      rows += fmt::format("| `{}` | {} |\n", escape(base::trim(label), "|"),
                          plain(explanation(option)));
    }
  }
  return rows.empty() ? "" : "\n| argument | meaning |\n|---|---|\n" + rows;
}

} // namespace

std::string markdown_reference(const Topics& topics) {
  std::string text =
      "# Commands\n\n"
      "<!-- Written by `cupack manual markdown`. Edit the command's own source file. -->\n\n"
      "`--help` and the man pages say the same. Results go to stdout; progress and messages go to "
      "stderr.\nAn option's variable is used when the option is left out.\n";
  for (const auto& topic : topics) {
    text +=
        fmt::format("\n{} {}\n\n{}.\n\n```\n{} {}\n```\n", topic.words.size() > 2 ? "###" : "##",
                    topic.title(), plain(topic.summary), topic.title(), topic.usage());
    for (const auto& paragraph : paragraphs(topic.description)) {
      text += paragraph.verbatim ? fmt::format("\n```\n{}\n```\n", paragraph.text)
                                 : fmt::format("\n{}\n", plain(paragraph.text));
    }
    text += topic.subtopics.empty() ? option_table(topic) : command_table(topic);
  }
  return text;
}

} // namespace cupack::cli::manual
