#include "fetch/toolkit_release.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "fetch/index.hpp"
#include "package/layout.hpp"

#include <algorithm>

namespace cupack::fetch {

ToolkitRelease::ToolkitRelease(std::string_view metadata) {
  constexpr std::string_view label = "Requires-Dist:";
  for (const auto line : base::lines(metadata)) {
    if (line.empty()) {
      break; // The description follows.
    }
    if (line.starts_with(label)) {
      add_requirement(base::trim(line.substr(label.size())));
    }
  }
}

/// Such as: nvidia-nvvm==13.0.88.*; (sys_platform == 'linux') and extra == 'nvvm'
void ToolkitRelease::add_requirement(std::string_view line) {
  const auto semicolon = std::min(line.find(';'), line.size());
  const auto marker = base::split(line.substr(semicolon), "; ()='\"");
  const auto has = [&](std::string_view word) {
    return std::find(marker.begin(), marker.end(), word);
  };
  const auto words = base::split(line.substr(0, semicolon), " ()<>=!~,");
  if (words.empty() || !package::is_valid_name(words[0]) || marker.end() - has("extra") < 2 ||
      (has("sys_platform") != marker.end() && has("linux") == marker.end())) {
    return;
  }
  const auto project = normal_project_name(words[0]);
  projects_[base::lower(*(has("extra") + 1))].insert(project);
  // Of a range, the lowest version is the one that came with the release.
  for (const std::string_view sign : {"==", ">="}) {
    const auto at = line.substr(0, semicolon).find(sign);
    if (at == std::string_view::npos || (sign == ">=" && versions_.contains(project))) {
      continue;
    }
    auto version = base::trim(line.substr(at + 2, semicolon - at - 2));
    version = version.substr(0, version.find_first_of(" ),"));
    const bool as_prefix = version.ends_with(".*");
    version.remove_suffix(as_prefix ? 2 : 0);
    if (package::is_valid_version(version)) {
      versions_[project] = {std::string(version), as_prefix};
    }
  }
}

std::map<std::string, Wanted> ToolkitRelease::projects_for(const base::Strings& components) const {
  base::Strings all{"nvcc", "nvvm", "crt", "cudart", "cccl"};
  base::append(all, components);
  std::map<std::string, Wanted> wanted;
  for (const auto& component : all) {
    const auto found = projects_.find(component);
    if (found == projects_.end()) {
      base::Strings known;
      for (const auto& entry : projects_) {
        known.push_back(base::printable(entry.first));
      }
      const auto near = base::did_you_mean(component, known);
      throw base::usage_error(fmt::format("it has no component {}", base::quote(component)),
                              near.empty() ? "it has " + base::join(known, ", ") : near);
    }
    for (const auto& project : found->second) {
      if (!versions_.contains(project)) {
        throw base::failure(fmt::format("it names no version of {}", project),
                            "take another release");
      }
      wanted[project] = versions_.at(project);
    }
  }
  return wanted;
}

} // namespace cupack::fetch
