#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/options/package_options.hpp"
#include "install/update.hpp"

namespace cupack::cli {
namespace {

int run_uninstall(const Arguments& arguments, Console& console) {
  install::Update update(destination(arguments), console);
  const auto manifest = update.remove(arguments.values("NAME").at(0));
  update.commit();
  if (arguments.has("--json")) {
    console.print_json(base::Json::object({{"prefix", update.prefix().string()},
                                           {"name", manifest.name},
                                           {"version", manifest.version},
                                           {"variant", manifest.variant}}));
  } else {
    console.print("removed " + manifest.stem());
  }
  return 0;
}

} // namespace

Command uninstall_command() {
  return {.name = "uninstall",
          .summary = "Remove a package from a prefix",
          .description = "Removes the files that the package installed, and no others.",
          .options = {{.name = "NAME",
                       .help = "The package's name",
                       .takes = Takes::text,
                       .required = true},
                      prefix_option(),
                      json_option()},
          .run = run_uninstall};
}

} // namespace cupack::cli
