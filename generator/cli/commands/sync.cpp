#include "uses/sync.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/options/package_options.hpp"
#include "cli/options/uses_options.hpp"
#include "cli/summary.hpp"

namespace cupack::cli {
namespace {

int run_sync(const Arguments& arguments, Console& console) {
  const base::Path root = destination(arguments);
  const auto synced = uses::sync(recipe_with_uses(arguments), root,
                                 {.shared = uses_options(arguments),
                                  .variants = arguments.values("--variant"),
                                  .prune = arguments.has("--prune"),
                                  .allow_foreign_host = allows_foreign_host(arguments),
                                  .records = prefix_records()},
                                 console);
  if (arguments.has("--json")) {
    console.print_json(inventory_json(root, synced.packages).set("removed", synced.removed));
    return 0;
  }
  for (const auto& outcome : synced.packages) {
    console.print(outcome_line(outcome));
  }
  for (const auto& name : synced.removed) {
    console.print("removed " + name);
  }
  return 0;
}

} // namespace

Command sync_command() {
  return {
      .name = "sync",
      .summary = "Fetch, verify and install what cupack.lock pins",
      .description = "Installs only the parts that are needed, for all the packages or none. "
                     "With --json it reports the installed inventory.",
      .options = with_uses_options(
          {prefix_option(),
           wanted_targets_option("Install the images for these targets, not for those in [uses]"),
           {.name = "--variant",
            .value = "NAME",
            .help = "The variant to take of packages that list several",
            .takes = Takes::text,
            .repeatable = true},
           {.name = "--prune", .help = "Remove the prefix's other packages"},
           foreign_host_option()}),
      .run = run_sync};
}

} // namespace cupack::cli
