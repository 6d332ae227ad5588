#include "base/format.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "recipe/recipe.hpp"

namespace cupack::cli {
namespace {

int run_init(const Arguments& arguments, Console& console) {
  const base::Path folder = arguments.value("DIR").value_or(".");
  const base::Path file = (folder / recipe::file_name).lexically_normal();
  if (std::filesystem::exists(std::filesystem::symlink_status(file))) {
    throw base::failure(fmt::format("{} exists already", base::quote(file.string())),
                        "edit it, or remove it to start again");
  }
  const auto text = recipe::draft(folder);
  const auto modules = recipe::load(folder).modules.size();
  base::write_file(file, text);
  console.tell(fmt::format("wrote {} for {}; next: cupack build {} -o out", file.string(),
                           base::count_of(modules, "module"), folder.string()));
  return 0;
}

} // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Write a recipe for the .cu files in a folder",
          .options = {{"DIR", "", "The folder; by default this one", Takes::folder}},
          .run = run_init};
}

} // namespace cupack::cli
