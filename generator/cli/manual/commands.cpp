#include "cli/console.hpp"
#include "cli/manual/formats.hpp"

namespace cupack::cli {
namespace {

int run_completions(const Arguments& arguments, Console& console) {
  const auto shell = arguments.value("SHELL");
  const auto write = shell == "bash"   ? manual::bash_completion
                     : shell == "fish" ? manual::fish_completion
                                       : manual::zsh_completion;
  console.print(write(manual::topics_of(program())));
  return 0;
}

int run_man(const Arguments& arguments, Console& /*console*/) {
  for (const auto& topic : manual::topics_of(program())) {
    base::write_file(arguments.path("DIR") / (topic.title("-") + ".1"), manual::man_page(topic));
  }
  return 0;
}

int run_markdown(const Arguments& /*arguments*/, Console& console) {
  console.print(manual::markdown_reference(manual::topics_of(program())));
  return 0;
}

Command completions_command() {
  return {.name = "completions",
          .summary = "Print the script that lets a shell complete cupack's command lines",
          .description = "An installed cupack has these in place already. Otherwise add one of "
                         "these lines to the shell's start-up file:\n\n"
                         "  source <(cupack completions bash)\n"
                         "  source <(cupack completions zsh)\n"
                         "  cupack completions fish | source",
          .options = {{.name = "SHELL",
                       .help = "The shell",
                       .takes = Takes::text,
                       .required = true,
                       .choices = {"bash", "fish", "zsh"}}},
          .run = run_completions};
}

/// For cupack's own build.
Command manual_command() {
  Command man{.name = "man",
              .summary = "Write a man page for each command",
              .options = {{.name = "DIR",
                           .help = "Where to write them",
                           .takes = Takes::folder,
                           .required = true}},
              .run = run_man};
  Command markdown{.name = "markdown", .summary = "Print docs/commands.md", .run = run_markdown};
  return {.name = "manual",
          .summary = "Write the reference of all commands",
          .subcommands = {std::move(man), std::move(markdown)},
          .hidden = true};
}

} // namespace

std::vector<Command> manual_commands() { return {completions_command(), manual_command()}; }

} // namespace cupack::cli
