#include "base/environment.hpp"

#include "base/text.hpp"

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

namespace cupack::base {
namespace {

std::optional<Path> user_folder(const char* own_variable, const char* xdg_variable,
                                const char* in_home) {
  if (const auto folder = variable(own_variable)) {
    return absolute_path(*folder);
  }
  if (const auto folder = variable(xdg_variable); folder && folder->starts_with('/')) {
    return Path(*folder) / "cupack";
  }
  if (const auto home = variable("HOME")) {
    return absolute_path(*home) / in_home / "cupack";
  }
  return std::nullopt;
}

} // namespace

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
  return user_folder("CUPACK_CACHE_DIR", "XDG_CACHE_HOME", ".cache");
}

std::optional<Path> user_data_folder() {
  return user_folder("CUPACK_DATA_DIR", "XDG_DATA_HOME", ".local/share");
}

} // namespace cupack::base
