#include "base/format.hpp"
#include "cli/manual/formats.hpp"

namespace cupack::cli::manual {
namespace {

std::string zsh_literal(std::string_view text) {
  return fmt::format("'{}'", base::replace_all(text, "'", "'\\''"));
}

/// The ":message:action" of an _arguments specification.
std::string value_specification(const Option& option) {
  std::string action = " ";
  if (!option.choices.empty()) {
    action = fmt::format("({})", base::join(option.choices, " "));
  } else if (option.takes == Takes::folder) {
    action = "_files -/";
  } else if (option.takes == Takes::file || option.takes == Takes::path) {
    action = "_files";
  }
  return fmt::format(":{}:{}", escape(option.value.empty() ? option.name : option.value, ":"),
                     action);
}

base::Strings specifications(const Topic& topic) {
  base::Strings all;
  for (const auto& option : topic.options) {
    for (const auto& name : spellings(option)) {
      const bool has_value = option.takes != Takes::nothing;
      const char* joiner = name.starts_with("--") ? "=" : "+";
      all.push_back(zsh_literal(fmt::format("{}{}{}[{}]{}", option.repeatable ? "*" : "", name,
                                            has_value ? joiner : "", escape(option.help, "\\[]:"),
                                            has_value ? value_specification(option) : "")));
    }
  }
  for (const auto& argument : topic.arguments) {
    all.push_back(zsh_literal((argument.repeatable ? "*" : "") + value_specification(argument)));
  }
  return all;
}

std::string group_body(const Topic& group, std::string_view options) {
  std::string commands;
  for (const auto& topic : group.subtopics) {
    commands += fmt::format("    {}\n", zsh_literal(topic.words.back() + ':' + topic.summary));
  }
  return fmt::format(R"(  local curcontext=$curcontext state state_descr line
  local -A opt_args
  local -a subcommands=(
{0}  )
  _arguments -C {1} \
    ': :->command' '*:: :->rest' && return
  case $state in
    command) _describe command subcommands ;;
    rest) (( $+functions[_{2}_$words[1]] )) && _{2}_$words[1] ;;
  esac
)",
                     commands, options, group.title("_"));
}

} // namespace

std::string zsh_completion(const Topics& topics) {
  std::string text = "#compdef cupack\n# zsh completion, from 'cupack completions zsh'.\n";
  for (const auto& topic : topics) {
    const auto options = base::join(specifications(topic), " \\\n    ");
    text += fmt::format("\n_{}() {{\n{}}}\n", topic.title("_"),
                        topic.subtopics.empty() ? fmt::format("  _arguments -S {}\n", options)
                                                : group_body(topic, options));
  }
  return text + R"(
# Loaded from fpath, this file is the function; sourced, it must register it.
if [[ $funcstack[1] == _cupack ]]; then
  _cupack "$@"
else
  compdef _cupack cupack
fi
)";
}

} // namespace cupack::cli::manual
