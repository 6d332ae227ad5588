#include "base/format.hpp"
#include "cli/manual/formats.hpp"

namespace cupack::cli::manual {
namespace {

/// Text that roff prints as it stands, so that an option or an example can be pasted from the page.
std::string roff(std::string_view text) {
  base::Strings lines;
  for (const auto line : base::lines(text)) {
    auto escaped = escape(base::replace_all(line, "\\", "\\e"), "-");
    escaped = base::replace_all(escaped, "'", "\\(aq");
    escaped = base::replace_all(escaped, "`", "\\(ga");
    escaped = base::replace_all(escaped, "~", "\\(ti");
    lines.push_back(line.starts_with('.') ? "\\&" + escaped : escaped);
  }
  return base::join(lines, "\n");
}

std::string bold(std::string_view text) { return fmt::format("\\fB{}\\fR", roff(text)); }
std::string italic(std::string_view text) { return fmt::format("\\fI{}\\fR", roff(text)); }
std::string reference(const base::Strings& words) { return bold(base::join(words, "-")) + "(1)"; }

std::string item(std::string_view label, std::string_view text) {
  return fmt::format(".TP\n{}\n{}\n", label, roff(text));
}

std::string section(std::string_view heading, std::string_view body) {
  return body.empty() ? "" : fmt::format(".SH {}\n{}", heading, body);
}

std::string description(const Topic& topic) {
  auto text = roff(topic.summary) + ".\n";
  for (const auto& paragraph : paragraphs(topic.description)) {
    text += paragraph.verbatim ? fmt::format(".PP\n.nf\n{}\n.fi\n", roff(paragraph.text))
                               : fmt::format(".PP\n{}\n", roff(paragraph.text));
  }
  return text;
}

std::string option_items(const std::vector<Option>& options) {
  std::string text;
  for (const auto& option : options) {
    base::Strings names;
    for (const auto& name : spellings(option)) {
      names.push_back(option.is_positional() ? italic(name) : bold(name));
    }
    const bool has_value = !option.is_positional() && !option.value.empty();
    text += item(base::join(names, ", ") + (has_value ? ' ' + italic(option.value) : ""),
                 explanation(option));
  }
  return text;
}

} // namespace

std::string man_page(const Topic& topic) {
  std::string commands;
  for (const auto& subtopic : topic.subtopics) {
    commands += item(reference(subtopic.words), subtopic.summary + '.');
  }
  base::Strings parents;
  for (auto end = topic.words.begin() + 1; end != topic.words.end(); ++end) {
    parents.push_back(reference({topic.words.begin(), end}));
  }
  // No date: the page must come out the same from every build.
  return fmt::format(".TH {} 1 \"\" \"cupack {}\" \"cupack manual\"\n.nh\n.ad l\n",
                     roff(base::upper(topic.title("-"))), CUPACK_VERSION) +
         section("NAME", fmt::format("{} \\- {}\n", roff(topic.title("-")), roff(topic.summary))) +
         section("SYNOPSIS", fmt::format("{} {}\n", bold(topic.title()), roff(topic.usage()))) +
         section("DESCRIPTION", description(topic)) + section("COMMANDS", commands) +
         section("ARGUMENTS", option_items(topic.arguments)) +
         section("OPTIONS", option_items(topic.options)) +
         section("SEE ALSO", parents.empty() ? "" : base::join(parents, ", ") + '\n');
}

} // namespace cupack::cli::manual
