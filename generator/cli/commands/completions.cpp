#include "cli/commands/commands.hpp"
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

} // namespace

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

} // namespace cupack::cli
