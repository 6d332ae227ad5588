#include "base/error.hpp"
#include "base/format.hpp"
#include "recipe/glob.hpp"
#include "recipe/modules.hpp"
#include "recipe/recipe.hpp"

namespace cupack::recipe {

std::string draft(const base::Path& folder) {
  const base::Path root = base::absolute_path(folder);
  const auto sources = Globber(root).match("**/*.cu");
  if (sources.empty()) {
    throw base::usage_error(
        fmt::format("{} has no {} and no .cu file", base::quote(root.string()), file_name),
        "give the folder that holds the kernels");
  }
  std::map<std::string, std::string> by_name;
  for (const auto& source : sources) {
    const auto name = name_from(base::Path(source).stem().string());
    if (const auto [other, fresh] = by_name.emplace(name, source); !fresh) {
      throw base::usage_error(
          fmt::format("{} and {} would both be the module {}", base::quote(other->second),
                      base::quote(source), base::quote(name)),
          fmt::format(
              "rename one, or write a {} in which each has a [[module]] with its own 'name'",
              file_name));
    }
  }
  const auto name = name_from(root.filename().string()).substr(0, 128);
  return fmt::format(R"([package]
name = "{}"
version = "0.1.0"

[build]
# Without targets, cupack builds for the GPUs present.
# targets = ["80", "86", "89", "90", "120+ptx"]
{}include = ["include"]
# flags = ["-O3", "--use_fast_math"]

# One module for each file, named after it.
[[module]]
sources = ["**/*.cu"]
)",
                     name.empty() ? "kernels" : name,
                     base::is_folder(root / "include") ? "" : "# ");
}

} // namespace cupack::recipe
