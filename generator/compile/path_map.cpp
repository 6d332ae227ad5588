#include "compile/path_map.hpp"

#include "base/format.hpp"
#include "toolchain/toolchain.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

constexpr std::string_view system_name = "<system>";

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

bool continues_a_path(char c) { return base::is_alnum(c) || base::contains("._-+", {&c, 1}); }

/// Whether `word` is that option, or hands it on as -Wl and -Xcompiler do.
bool holds_option(std::string_view word, std::string_view option) {
  const auto pieces = base::split(word, "=, ");
  return std::any_of(pieces.begin(), pieces.end(),
                     [&](std::string_view piece) { return piece.starts_with(option); });
}

} // namespace

PathMap::PathMap(const base::Path& root, const std::map<std::string, base::Path>& externals,
                 const toolchain::Toolchain* toolchain)
    : root_(root.string()) {
  add(root, ".");
  for (const auto& [name, folder] : externals) {
    add(folder, fmt::format("<external:{}>", name));
  }
  if (toolchain != nullptr) {
    // Toolkits lay these out differently; the names are the same for all.
    const auto includes = toolchain->include_folders();
    if (!includes.empty()) {
      add(includes.front(), "<toolkit>/include");
    }
    if (const auto libraries = toolchain->library_folders(); !libraries.empty()) {
      add(libraries.front(), "<toolkit>/lib");
    }
    add(toolchain->tools.at("nvcc").parent_path(), "<toolkit>/bin");
    add(toolchain->host_compiler.path.parent_path().parent_path(), "<host>");
  }
  by_name_ = by_folder_;
  const auto longest_first = [](std::vector<Place>& places, std::string Place::*field) {
    std::stable_sort(places.begin(), places.end(), [&](const Place& a, const Place& b) {
      return (a.*field).size() > (b.*field).size();
    });
  };
  longest_first(by_folder_, &Place::folder);
  longest_first(by_name_, &Place::name);
}

void PathMap::add(const base::Path& folder, const std::string& name) {
  // GCC reports a system header by its real path when that is shorter.
  std::error_code ignored;
  const auto real = std::filesystem::weakly_canonical(folder, ignored).string();
  if (base::contains({"", "/", "/usr", "/usr/include"}, real)) {
    return;
  }
  by_folder_.push_back({folder.string(), name});
  if (real != folder.native()) {
    by_folder_.push_back({real, name});
  }
}

std::string PathMap::name_of(std::string_view path) const {
  if (path.starts_with('/')) {
    const auto place = std::find_if(by_folder_.begin(), by_folder_.end(),
                                    [&](const Place& p) { return is_within(path, p.folder); });
    if (place == by_folder_.end()) {
      return std::string(system_name).append(path);
    }
    path.remove_prefix(place->folder.size());
    if (place->name != "." || path.empty()) {
      return std::string(place->name).append(path);
    }
    path.remove_prefix(std::min(path.find_first_not_of('/'), path.size()));
  }
  while (path.starts_with("./")) {
    path.remove_prefix(std::min(path.find_first_not_of('/', 1), path.size()));
  }
  return std::string(path.starts_with('<') ? "./" : "").append(path);
}

std::string PathMap::path_of(std::string_view name) const {
  if (name.starts_with(system_name)) {
    return std::string(name.substr(system_name.size()));
  }
  if (name.starts_with('<')) {
    for (const auto& place : by_name_) {
      if (is_within(name, place.name)) {
        return std::string(place.folder).append(name.substr(place.name.size()));
      }
    }
  }
  return fmt::format("{}/{}", root_, name);
}

bool PathMap::is_shared(std::string_view name) {
  return name.starts_with("<toolkit>") || name.starts_with("<host>") ||
         name.starts_with("<system>/usr/") || name.starts_with("<system>/nix/");
}

std::string PathMap::hide(std::string_view text) const {
  std::string out;
  std::size_t copied = 0;
  for (auto at = text.find('/'); at != std::string_view::npos; at = text.find('/', at + 1)) {
    const bool after_flag = at == 2 && text[0] == '-';
    if (at < copied || (at > 0 && continues_a_path(text[at - 1]) && !after_flag)) {
      continue;
    }
    for (const auto& place : by_folder_) {
      const auto end = at + place.folder.size();
      if (text.substr(at).starts_with(place.folder) &&
          (end == text.size() || !continues_a_path(text[end]))) {
        out.append(text.substr(copied, at - copied)).append(place.name);
        copied = end;
        break;
      }
    }
  }
  return out.append(text.substr(copied));
}

base::Strings PathMap::hide_in_flags(const base::Strings& words) const {
  base::Strings out;
  bool is_a_value = false;
  for (const auto& word : words) {
    const bool reaches_result =
        is_a_value ||
        (base::contains(word, "/") && (holds_option(word, "-D") || holds_option(word, "-rpath") ||
                                       holds_option(word, "--rpath")));
    out.push_back(reaches_result ? word : hide(word));
    is_a_value = word.ends_with("-D") || word.ends_with("-rpath") ||
                 (is_a_value && word.ends_with("-Xlinker"));
  }
  return out;
}

std::string PathMap::reveal(std::string_view text) const {
  std::string out = base::replace_all(text, system_name, "");
  for (const auto& place : by_name_) {
    if (place.name != ".") {
      std::error_code ignored;
      out = base::replace_all(out, place.name,
                              std::filesystem::weakly_canonical(place.folder, ignored).native());
    }
  }
  return out;
}

base::Strings PathMap::prefix_map_arguments() const {
  base::Strings arguments;
  // The last one that matches wins.
  for (auto place = by_folder_.rbegin(); place != by_folder_.rend(); ++place) {
    arguments.push_back(fmt::format("-ffile-prefix-map={}={}", place->folder, place->name));
  }
  return arguments;
}

} // namespace cupack::compile
