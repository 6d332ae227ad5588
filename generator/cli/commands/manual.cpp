#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/manual/formats.hpp"

namespace cupack::cli {
namespace {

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

} // namespace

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

} // namespace cupack::cli
