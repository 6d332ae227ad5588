#pragma once

#include "base/hash.hpp"
#include "target/grammar.hpp"

#include <map>
#include <variant>

// [toolkit] and [external.NAME]: what a build needs from outside its project.
namespace cupack::recipe {

class Node;

struct Toolkit {
  std::optional<std::string> version{}; ///< The release to fetch, or its first numbers.
  base::Strings components{};           ///< From normal_components.
  std::vector<target::Condition<target::CudaVersion>> conditions{}; ///< From `requires`.
  std::string conditions_text{};

  bool accepts(const target::CudaVersion& found) const;
};

struct ArchiveOrigin {
  std::string url{}; ///< Or a path, relative to the recipe.
  base::Sha256 sha256{};
};

struct GitOrigin {
  std::string repository{}; ///< Likewise.
  std::string commit{};     ///< In lower case.
};

struct PypiOrigin {
  std::string project{};
  std::string version{};

  std::string text() const { return project + "==" + version; }
};

struct PythonOrigin {
  std::string package{};
};

struct External {
  /// With none, only --external can give the folder.
  std::variant<std::monostate, ArchiveOrigin, GitOrigin, PypiOrigin, PythonOrigin> origin{};
  base::Strings include{"."};
  base::Strings lib{};

  bool is_fetched() const;
};

Toolkit read_toolkit(const Node& table);
std::map<std::string, External> read_externals(const Node& table);

/// Each once, in lower case and sorted, so that two lists can be compared.
base::Strings normal_components(const base::Strings& names);

/// A usage Error unless it is such as "13", "13.0" or "13.0.2", of a CUDA that comes as wheels.
void check_toolkit_version(const std::string& version);

/// "<external:gen>/kernels/*.cu", taken apart.
struct ExternalPath {
  std::string external{};
  std::string below{};

  /// Nothing for any other path.
  static std::optional<ExternalPath> parse(std::string_view path);
  std::string text() const;
};

} // namespace cupack::recipe
