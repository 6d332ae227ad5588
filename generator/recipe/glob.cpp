#include "recipe/glob.hpp"

#include "package/layout.hpp"

#include <fnmatch.h>

namespace cupack::recipe {
namespace {

bool has_wildcard(std::string_view part) {
  return part.find_first_of("*?[") != std::string_view::npos;
}

bool is_build_or_package_folder(const base::Path& folder) {
  return base::is_folder(folder / package::packages_folder) ||
         base::is_file(folder / "CACHEDIR.TAG") || base::is_file(folder / "CMakeCache.txt") ||
         base::is_folder(folder / "meson-private");
}

} // namespace

base::Strings Globber::match(const std::string& pattern) {
  const base::Path normal = base::Path(pattern).lexically_normal();
  if (base::is_file(root_ / normal)) {
    return {normal.string()};
  }
  base::Strings parts;
  for (const auto& part : normal) {
    parts.push_back(part.string());
  }
  if (!parts.empty() && parts.back() == "**") {
    parts.emplace_back("*");
  }
  std::set<std::string> found;
  walk({}, parts, 0, found);
  return {found.begin(), found.end()};
}

void Globber::walk(const base::Path& at, const base::Strings& parts, std::size_t next,
                   std::set<std::string>& found) {
  const base::Path here = root_ / at;
  if (next == parts.size()) {
    if (base::is_file(here)) {
      found.insert(at.string());
    }
    return;
  }
  if (!base::is_folder(here)) {
    return;
  }
  const auto& part = parts[next];
  if (!has_wildcard(part)) {
    if (next + 1 == parts.size() || !base::is_folder(here / part)) {
      listed_.insert(base::absolute_path(here));
    }
    walk(at / part, parts, next + 1, found);
    return;
  }
  listed_.insert(base::absolute_path(here));
  if (part == "**") {
    walk(at, parts, next + 1, found);
  }
  for (const auto& name : base::list_folder(here)) {
    if (::fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) != 0) {
      continue;
    }
    if (part != "**") {
      walk(at / name, parts, next + 1, found);
    } else if (base::is_folder(here / name) && !std::filesystem::is_symlink(here / name) &&
               !is_build_or_package_folder(here / name)) {
      walk(at / name, parts, next, found);
    }
  }
}

base::Path fixed_folder(const std::string& pattern) {
  base::Path folder;
  for (const auto& part : base::Path(pattern).lexically_normal().parent_path()) {
    if (has_wildcard(part.native())) {
      break;
    }
    folder /= part;
  }
  return folder;
}

} // namespace cupack::recipe
