#include "report/inspection.hpp"

#include "base/format.hpp"
#include "report/contents.hpp"

namespace cupack::report {

Inspection::Inspection(const package::Manifest& manifest,
                       const std::set<std::string>& present_parts)
    : manifest(manifest), findings(find_problems(manifest)) {
  for (const auto& part : manifest.parts()) {
    if (!present_parts.contains(part)) {
      missing_parts.push_back(part);
    }
  }
}

std::string Inspection::summary() const {
  return fmt::format(
      "abi {}{}: {}, {}, {}", manifest.abi, manifest.toolkit ? ", CUDA " + *manifest.toolkit : "",
      base::count_of(manifest.modules.size(), "module"),
      base::count_of(kernel_count(manifest), "kernel"), base::human_size(size_of(manifest)));
}

base::Strings Inspection::absence_lines() const {
  base::Strings lines;
  if (const auto& absent = manifest.absent_modules; !absent.empty()) {
    lines.push_back("Modules left out of the build: " +
                    base::join({absent.begin(), absent.end()}, ", "));
  }
  if (!missing_parts.empty()) {
    lines.push_back("Parts described but not present: " + base::join(missing_parts, ", "));
  }
  return lines;
}

} // namespace cupack::report
