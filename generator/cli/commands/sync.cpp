#include "uses/sync.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/options/package_options.hpp"
#include "cli/options/tool_options.hpp"
#include "cli/options/uses_options.hpp"
#include "cli/summary.hpp"
#include "uses/outside.hpp"

namespace cupack::cli {
namespace {

base::Json folders_json(base::Json json, const uses::PinnedFolders::All& folders) {
  auto externals = base::Json::object();
  for (const auto& [name, folder] : folders.externals) {
    externals.set(name, folder.string());
  }
  return json.set("externals", std::move(externals))
      .set("toolkit", folders.toolkit ? base::Json(folders.toolkit->string()) : base::Json());
}

int run_sync(const Arguments& arguments, Console& console) {
  const auto recipe = recipe_with_uses(arguments);
  const bool installs = arguments.has("--prefix");
  if (!installs && (!recipe.uses.empty() || arguments.has("--prune"))) {
    throw base::usage_error("--prefix is required", "give the folder for the packages of [uses]");
  }
  const auto folders =
      uses::PinnedFolders(is_offline(arguments), fetch::Recheck::yes, console).all(recipe);
  const base::Path root = installs ? destination(arguments) : "";
  uses::SyncResult synced;
  if (installs) {
    synced = uses::sync(recipe, root,
                        {.shared = uses_options(arguments),
                         .variants = arguments.values("--variant"),
                         .prune = arguments.has("--prune"),
                         .allow_foreign_host = allows_foreign_host(arguments),
                         .records = prefix_records()},
                        console);
  }
  if (arguments.has("--json")) {
    auto json = inventory_json(root, synced.packages).set("removed", synced.removed);
    console.print_json(folders_json(installs ? json : json.set("prefix", nullptr), folders));
    return 0;
  }
  if (folders.toolkit) {
    console.print("toolkit: " + folders.toolkit->string());
  }
  for (const auto& [name, folder] : folders.externals) {
    console.print(name + ": " + folder.string());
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
  auto prefix = prefix_option();
  prefix.required = false;
  return {
      .name = "sync",
      .summary = "Fetch, verify and install what cupack.lock pins",
      .description = "Installs only the parts that are needed, for all the packages or none. "
                     "It needs --prefix only for [uses]. It also fetches the toolkit and the "
                     "externals, and repairs "
                     "them if they have changed. With --json it reports the installed inventory.",
      .options = with_uses_options(
          {prefix,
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
