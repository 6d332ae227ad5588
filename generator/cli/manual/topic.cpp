#include "cli/manual/topic.hpp"

#include "base/format.hpp"

namespace cupack::cli::manual {
namespace {

Topic describe(const Command& command, base::Strings words) {
  words.push_back(command.name);
  Topic topic{std::move(words), command.summary, command.description, {}, {}, {}};
  for (const auto& option : command.options) {
    (option.is_positional() ? topic.arguments : topic.options).push_back(option);
  }
  topic.options.push_back({.name = "--help", .help = "Describe the command", .letter = 'h'});
  if (topic.words.size() == 1) {
    topic.options.push_back({.name = "--version", .help = "Print the version"});
  }
  for (const auto& subcommand : command.subcommands) {
    if (!subcommand.hidden) {
      topic.subtopics.push_back(describe(subcommand, topic.words));
    }
  }
  return topic;
}

void flatten(const Topic& topic, Topics& all) {
  all.push_back(topic);
  for (const auto& subtopic : topic.subtopics) {
    flatten(subtopic, all);
  }
}

} // namespace

std::string Topic::usage() const {
  if (!subtopics.empty()) {
    return "COMMAND [OPTIONS]";
  }
  base::Strings pieces;
  for (const auto& argument : arguments) {
    const auto name = argument.name + (argument.repeatable ? "..." : "");
    pieces.push_back(argument.required ? name : fmt::format("[{}]", name));
  }
  for (const auto& option : options) {
    if (option.required) {
      pieces.push_back(fmt::format("{} {}", spellings(option).front(), option.value));
    }
  }
  pieces.emplace_back("[OPTIONS]");
  return base::join(pieces, " ");
}

Topics topics_of(const Command& root) {
  Topics all;
  flatten(describe(root, {}), all);
  return all;
}

base::Strings spellings(const Option& option) {
  if (option.letter == 0) {
    return {option.name};
  }
  return {fmt::format("-{}", option.letter), option.name};
}

std::string explanation(const Option& option) {
  auto text = option.help + (option.help.ends_with('.') ? "" : ".");
  if (!option.choices.empty()) {
    text += fmt::format(" One of: {}.", base::join(option.choices, ", "));
  }
  if (option.repeatable && !option.is_positional()) {
    text += " May be repeated.";
  }
  if (!option.variable.empty()) {
    text += fmt::format(" Variable: {}.", option.variable);
  }
  return text;
}

std::vector<Paragraph> paragraphs(std::string_view description) {
  std::vector<Paragraph> all;
  bool open = false;
  for (const auto line : base::lines(description)) {
    const bool indented = line.starts_with(' ');
    if (base::trim(line).empty()) {
      open = false;
    } else if (open && all.back().verbatim == indented) {
      all.back().text += fmt::format("\n{}", line);
    } else {
      all.push_back({std::string(line), indented});
      open = true;
    }
  }
  return all;
}

std::string escape(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) {
      escaped += '\\';
    }
    escaped += c;
  }
  return escaped;
}

} // namespace cupack::cli::manual
