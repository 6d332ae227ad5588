#include "release/publish.hpp"
#include "base/format.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"

namespace cupack::cli {
namespace {

int run_publish(const Arguments& arguments, Console& console) {
  const auto store =
      release::Store::open(arguments.values("URL").at(0), "", release::Access::write);
  base::Json releases = base::Json::array();
  for (const auto& [index, location, changed] :
       release::publish(arguments.path("DIR"), *store, console)) {
    releases.push(base::Json::object({{"name", index.name},
                                      {"version", index.version},
                                      {"variant", index.variant},
                                      {"manifest_sha256", index.manifest.hex()},
                                      {"location", location},
                                      {"changed", changed}}));
    if (!arguments.has("--json")) {
      console.print(fmt::format(
          "{} {} at {}", changed ? "published" : "already published:", index.stem(), location));
    }
  }
  if (arguments.has("--json")) {
    console.print_json(base::Json::object({{"releases", std::move(releases)}}));
  }
  return 0;
}

} // namespace

Command publish_command() {
  return {.name = "publish",
          .summary = "Copy releases to a folder, a web server or an OCI registry",
          .description = "Sends each release's index last, and never replaces a version with other "
                         "bytes; running it again finishes an interrupted upload. Credentials come "
                         "from CUPACK_CREDENTIALS (HOST=USER:PASSWORD or HOST=TOKEN) or Docker's "
                         "config file.",
          .options = {{.name = "DIR",
                       .help = "A folder that 'cupack pack' wrote, or one index in it",
                       .takes = Takes::path,
                       .required = true},
                      {.name = "URL",
                       .help = "A folder, https://HOST/PATH or oci://HOST/PATH",
                       .takes = Takes::folder,
                       .required = true},
                      json_option()},
          .run = run_publish};
}

} // namespace cupack::cli
