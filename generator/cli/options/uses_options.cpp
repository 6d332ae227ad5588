#include "cli/options/uses_options.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "cli/options/package_options.hpp"
#include "cli/options/tool_options.hpp"

namespace cupack::cli {

std::vector<Option> with_uses_options(const std::vector<Option>& own) {
  std::vector<Option> options{{.name = "PATH",
                               .help = "The recipe, or its folder (default: this one)",
                               .takes = Takes::path}};
  options.insert(options.end(), own.begin(), own.end());
  options.insert(options.end(), {{.name = "--from",
                                  .value = "DIR",
                                  .help = "Take every package from this folder or URL instead",
                                  .takes = Takes::folder},
                                 offline_option("Use only folders and earlier downloads"),
                                 {.name = "--cache-dir",
                                  .value = "DIR",
                                  .help = "The cache, where downloads are kept",
                                  .takes = Takes::folder,
                                  .variable = "CUPACK_CACHE_DIR"},
                                 {.name = "--allow-unsigned",
                                  .help = "Accept packages for which the recipe lists no keys"},
                                 json_option()});
  return options;
}

recipe::Recipe recipe_with_uses(const Arguments& arguments) {
  const base::Path path = arguments.value("PATH").value_or(".");
  if (base::is_folder(path) && !base::is_file(path / recipe::file_name)) {
    throw base::usage_error(
        fmt::format("there is no {} in {}", recipe::file_name, base::quote(path.string())),
        "write one with a [uses.NAME] table for each package");
  }
  return recipe::load_dependencies(path);
}

uses::UsesOptions uses_options(const Arguments& arguments) {
  const auto cache = arguments.value("--cache-dir");
  return {.fetch = {cache ? base::Path(*cache) : base::user_cache_folder(), is_offline(arguments)},
          .from = arguments.value("--from"),
          .allow_unsigned = arguments.has("--allow-unsigned"),
          .targets = wanted_targets(arguments).value_or(target::Targets())};
}

} // namespace cupack::cli
