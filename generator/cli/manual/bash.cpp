#include "base/format.hpp"
#include "cli/manual/formats.hpp"

namespace cupack::cli::manual {
namespace {

// It needs nothing from the bash-completion package.
constexpr std::string_view frame =
    R"sh(# bash completion for cupack, from 'cupack completions bash'.

_cupack_offer() {
  [[ $1 == -W ]] || compopt -o filenames 2>/dev/null
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "$current")
}

_cupack() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local command=cupack word
  COMPREPLY=()
  # bash splits --name=value into three words.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case "$command $word" in
@NAMES@      *) break ;;
    esac
  done

  case $command in
@CASES@  esac
}

complete -F _cupack cupack
)sh";

std::string offer_words(const base::Strings& words) {
  return fmt::format("_cupack_offer -W '{}'", base::join(words, " "));
}

std::string offer_values(const Option& option) {
  if (!option.choices.empty()) {
    return offer_words(option.choices);
  }
  if (option.takes == Takes::folder) {
    return "_cupack_offer -d";
  }
  return option.takes == Takes::file || option.takes == Takes::path ? "_cupack_offer -f" : ":";
}

/// For a word that is no option: a subcommand, or what any of the positional arguments takes.
std::string offer_arguments(const Topic& topic) {
  base::Strings names;
  for (const auto& subtopic : topic.subtopics) {
    names.push_back(subtopic.words.back());
  }
  base::Strings offers;
  for (const auto& argument : topic.arguments) {
    offers.push_back(offer_values(argument));
  }
  return offers.empty() ? offer_words(names) : base::join(offers, "; ");
}

std::string command_case(const Topic& topic) {
  auto text = fmt::format("    '{}')\n      case \"$previous $current\" in\n", topic.title());
  base::Strings names;
  for (const auto& option : topic.options) {
    names.push_back(option.name);
    if (option.takes != Takes::nothing) {
      text += fmt::format("        '{} '*) {} ;;\n", base::join(spellings(option), " '* | '"),
                          offer_values(option));
    }
  }
  return text + fmt::format("        *' -'*) {} ;;\n        *) {} ;;\n      esac\n      ;;\n",
                            offer_words(names), offer_arguments(topic));
}

} // namespace

std::string bash_completion(const Topics& topics) {
  std::string names;
  std::string cases;
  for (const auto& topic : topics) {
    if (topic.words.size() > 1) {
      names += fmt::format("      '{}') command+=\" $word\" ;;\n", topic.title());
    }
    cases += command_case(topic);
  }
  return base::replace_all(base::replace_all(frame, "@NAMES@", names), "@CASES@", cases);
}

} // namespace cupack::cli::manual
