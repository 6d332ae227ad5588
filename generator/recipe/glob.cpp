#include "recipe/glob.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "package/layout.hpp"

#include <fnmatch.h>
#include <map>
#include <sys/stat.h>
#include <tuple>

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

/// One pattern's progress.
struct Globber::Search {
  base::Strings parts{};
  std::set<std::string> found{};
  /// Each path with the index of the part to match there. With several '**' there are exponentially
  /// many ways to reach one such pair.
  std::set<std::pair<std::string, std::size_t>> visited{};
  /// The same for real folders, to which links can give exponentially many paths.
  std::map<std::tuple<dev_t, ino_t, std::size_t>, unsigned> paths_to{};

  /// Whether `path` is a folder that has not yet been matched against that part.
  bool enter(const base::Path& path, std::size_t part) {
    constexpr unsigned max_paths = 1000;
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        !visited.emplace(path.native(), part).second) {
      return false;
    }
    if (++paths_to[{status.st_dev, status.st_ino, part}] > max_paths) {
      throw base::usage_error(
          fmt::format("links lead the pattern to {} in more than {} ways, the limit",
                      base::quote(std::filesystem::canonical(path).native()), max_paths),
          "use '**', which does not follow links, or remove the links that form a loop");
    }
    return true;
  }
};

base::Strings Globber::match_in_external(const ExternalPath& pattern) {
  base::Path folder;
  try {
    folder = folder_of_(pattern.external);
  } catch (const base::Error& error) {
    if (error.kind() == base::ErrorKind::interrupted) {
      throw;
    }
    throw MissingExternal(error);
  }
  Globber inner(folder);
  auto files = inner.match(pattern.below);
  listed_.merge(inner.listed_);
  for (auto& file : files) {
    file = ExternalPath{pattern.external, file}.text();
  }
  return files;
}

base::Strings Globber::match(const std::string& pattern) {
  if (const auto outside = folder_of_ ? ExternalPath::parse(pattern) : std::nullopt) {
    return match_in_external(*outside);
  }
  const base::Path normal = base::Path(pattern).lexically_normal();
  if (base::is_file(root_ / normal)) {
    return {normal.string()};
  }
  Search search;
  auto& parts = search.parts;
  for (const auto& part : normal) {
    if (part != "**" || parts.empty() || parts.back() != "**") {
      parts.push_back(part.string());
    }
  }
  if (!parts.empty() && parts.back() == "**") {
    parts.emplace_back("*");
  }
  walk({}, 0, search);
  return {search.found.begin(), search.found.end()};
}

void Globber::walk(const base::Path& at, std::size_t next, Search& search) {
  const auto& parts = search.parts;
  const base::Path here = root_ / at;
  if (next == parts.size()) {
    if (base::is_file(here)) {
      search.found.insert(at.string());
    }
    return;
  }
  if (!search.enter(here, next)) {
    return;
  }
  const auto& part = parts[next];
  if (!has_wildcard(part)) {
    if (next + 1 == parts.size() || !base::is_folder(here / part)) {
      listed_.insert(base::absolute_path(here));
    }
    walk(at / part, next + 1, search);
    return;
  }
  listed_.insert(base::absolute_path(here));
  if (part == "**") {
    walk(at, next + 1, search);
  }
  for (const auto& name : base::list_folder(here)) {
    if (::fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) != 0) {
      continue;
    }
    if (part != "**") {
      walk(at / name, next + 1, search);
    } else if (base::is_folder(here / name) && !std::filesystem::is_symlink(here / name) &&
               !is_build_or_package_folder(here / name)) {
      walk(at / name, next, search);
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
