#include "base/format.hpp"
#include "cache/upkeep.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/options/tool_options.hpp"

namespace cupack::cli {
namespace {

using base::Json;

base::Path folder_of(const Arguments& arguments) {
  if (auto folder = cache_folder(arguments)) {
    return std::move(*folder);
  }
  throw base::usage_error("there is no cache folder, since HOME is not set", "give --cache-dir");
}

void report(const Arguments& arguments, Console& console, const Json& json, std::string_view text) {
  console.print(arguments.has("--json") ? json.dump() : text);
}

Json to_json(const cache::Usage& usage) {
  return Json::object({{"entries", usage.entries},
                       {"blobs", usage.blobs},
                       {"other_files", usage.other_files},
                       {"bytes", usage.bytes}});
}

int stats(const Arguments& arguments, Console& console) {
  const auto folder = folder_of(arguments);
  const auto usage = cache::measure(folder);
  const auto cap = cache::max_size();
  report(arguments, console, to_json(usage).set("folder", folder.string()).set("max_bytes", cap),
         fmt::format("folder  {}\nsize    {} of at most {}\nsteps   {}\nblobs   {}\nothers  {}",
                     folder.string(), base::human_size(usage.bytes), base::human_size(cap),
                     usage.entries, usage.blobs, usage.other_files));
  return 0;
}

int collect(const Arguments& arguments, Console& console) {
  const auto given = arguments.value("--max-size");
  const auto [removed, kept] = cache::collect_garbage(
      folder_of(arguments), given ? cache::parse_size(*given) : cache::max_size());
  report(arguments, console, Json::object({{"removed", to_json(removed)}, {"kept", to_json(kept)}}),
         fmt::format("removed {}, kept {}", base::human_size(removed.bytes),
                     base::human_size(kept.bytes)));
  return 0;
}

int verify(const Arguments& arguments, Console& console) {
  const auto result = cache::verify(folder_of(arguments));
  const base::Strings damaged(result.damaged.begin(), result.damaged.end());
  std::string text;
  for (const auto& path : damaged) {
    text += fmt::format("damaged, and removed: {}\n", path);
  }
  report(arguments, console, Json::object({{"checked", result.checked}, {"damaged", damaged}}),
         fmt::format("{}checked {}: {} damaged", text, base::count_of(result.checked, "file"),
                     damaged.size()));
  return damaged.empty() ? 0 : static_cast<int>(base::ErrorKind::untrusted);
}

int import_entries(const Arguments& arguments, Console& console) {
  const auto [imported, present, rejected] =
      cache::import_from(arguments.path("DIR"), folder_of(arguments));
  report(arguments, console,
         Json::object({{"imported", imported}, {"present", present}, {"rejected", rejected}}),
         fmt::format("imported {}; {} were here already, and {} were damaged or incomplete",
                     base::count_of(imported, "step"), present, rejected));
  return 0;
}

std::vector<Option> with_common(std::vector<Option> options) {
  options.insert(options.end(), {cache_dir_option(), json_option()});
  return options;
}

} // namespace

Command cache_command() {
  return {.name = "cache",
          .summary = "Look after the local cache",
          .subcommands = {
              {.name = "stats",
               .summary = "Show its place and size",
               .options = with_common({}),
               .run = stats},
              {.name = "gc",
               .summary = "Remove the least recently used files beyond a size",
               .description = "Builds do this by themselves. It is safe beside running builds.",
               .options = with_common(
                   {{"--max-size", "SIZE",
                     "Such as 500M or 2GiB; by default 10G [CUPACK_CACHE_MAX_SIZE]", Takes::text}}),
               .run = collect},
              {.name = "verify",
               .summary = "Check every file, and remove the damaged ones",
               .description = "Exits with 3 if any was damaged.",
               .options = with_common({}),
               .run = verify},
              {.name = "import",
               .summary = "Copy the whole entries of another cache folder",
               .description = "Damage is found, but not forgery: import only from those you trust.",
               .options = with_common({{.name = "DIR",
                                        .help = "The other cache",
                                        .takes = Takes::folder,
                                        .required = true}}),
               .run = import_entries}}};
}

} // namespace cupack::cli
