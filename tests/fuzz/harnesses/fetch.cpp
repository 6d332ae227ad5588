#include "fetch/toolkit_release.hpp"
#include "fuzz/harness.hpp"
#include "package/layout.hpp"

namespace cupack::fuzz {

void listing(std::string_view input) {
  const auto files = fetch::read_listing(input).files;
  for (const auto& file : files) {
    require(fetch::is_plain_file_name(file.name), "a file's name is safe in a path");
  }
  const auto best = fetch::best_for("x86_64", fetch::files_of_newest("p", {"1", true}, files));
  require(!best || !best->yanked, "a yanked file is never chosen");
}

void metadata(std::string_view input) {
  for (const auto& [project, wanted] : fetch::ToolkitRelease(input).projects_for({})) {
    require(project.find_first_of("/?#%") == std::string::npos, "a name is safe in an address");
    require(package::is_valid_version(wanted.version), "each project has a version");
  }
}

} // namespace cupack::fuzz
