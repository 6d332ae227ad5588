#pragma once

#include "fetch/distributions.hpp"

#include <map>
#include <set>

namespace cupack::fetch {

/// Which wheels make up one release of CUDA. Their own version numbers differ, and only the
/// metadata of the project cuda-toolkit lists them: each of its extras is a component.
class ToolkitRelease {
public:
  /// From that wheel's METADATA. Lines that it cannot read are passed over.
  explicit ToolkitRelease(std::string_view metadata);

  /// The projects that nvcc needs, and those of `components`. One that the release lacks is a usage
  /// Error.
  std::map<std::string, Wanted> projects_for(const base::Strings& components) const;

private:
  void add_requirement(std::string_view line);

  std::map<std::string, std::set<std::string>> projects_; ///< By component.
  std::map<std::string, Wanted> versions_;                ///< By project.
};

} // namespace cupack::fetch
