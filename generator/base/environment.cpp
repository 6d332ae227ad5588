#include "base/environment.hpp"

#include "base/text.hpp"

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace cupack::base {

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') {
    return std::nullopt;
  }
  return value;
}

std::optional<Path> find_program(const std::string& name,
                                 const std::optional<std::string>& search_path) {
  if (contains(name, "/")) {
    return is_program(name) ? std::optional(std::filesystem::absolute(name)) : std::nullopt;
  }
  const std::string folders = search_path.value_or("/usr/bin:/bin");
  for (const auto folder : split(folders, ":")) {
    if (const Path path = Path(folder) / name; is_program(path)) {
      return std::filesystem::absolute(path);
    }
  }
  return std::nullopt;
}

std::optional<Path> user_cache_folder() {
  if (const auto folder = variable("CUPACK_CACHE_DIR")) {
    return absolute_path(*folder);
  }
  if (const auto folder = variable("XDG_CACHE_HOME"); folder && folder->starts_with('/')) {
    return Path(*folder) / "cupack";
  }
  if (const auto home = variable("HOME")) {
    return absolute_path(*home) / ".cache/cupack";
  }
  return std::nullopt;
}

} // namespace cupack::base
