#include "compile/watched.hpp"

namespace cupack::compile {

Watched::Watched(const Project& project) : project_(project) {
  const auto& recipe = project.recipe;
  folders_.insert(recipe.folders_listed.begin(), recipe.folders_listed.end());
  for (const auto& entry : recipe.files_read) {
    add_file(entry.first);
  }
  for (const auto& item : project.items) {
    files_.insert(item.flags.option_files.begin(), item.flags.option_files.end());
    for (const auto& source : item.skipped ? base::Strings() : item.module->sources) {
      add_file(recipe.root / source);
    }
  }
  if (project.toolchain) {
    const auto tools = project.toolchain->files();
    files_.insert(tools.begin(), tools.end());
  }
}

void Watched::add_file(const base::Path& path) { files_.insert(path.string()); }

void Watched::add(const Conditions& conditions) {
  const auto& paths = *project_.paths;
  for (const auto& entry : conditions.read) {
    files_.insert(paths.path_of(entry.first));
  }
  for (const auto& name : conditions.present) {
    files_.insert(paths.path_of(name));
  }
  for (const auto& name : conditions.absent) {
    if (!PathMap::is_shared(name)) {
      const auto path = paths.path_of(name);
      folders_.insert(path.substr(0, path.rfind('/') + 1));
    }
  }
}

void Watched::add_includes(const base::Path& file, const Item& item, FileIndex& index,
                           std::set<base::Path>& seen) {
  if (!base::is_file(file)) {
    folders_.insert(file.parent_path().string());
  } else if (seen.insert(std::filesystem::canonical(file)).second) {
    add_file(file);
    for (const auto& lookup : index.at(file.string()).scan().lookups) {
      add_includes(file.parent_path() / lookup.name, item, index, seen);
      for (const auto& folder : item.flags.includes) {
        add_includes(project_.recipe.root / folder / lookup.name, item, index, seen);
      }
    }
  }
}

void Watched::add_failed(const Item& item, FileIndex& index) {
  const auto& root = project_.recipe.root;
  std::set<base::Path> seen;
  for (const auto& source : item.module->sources) {
    add_includes(root / source, item, index, seen);
  }
  if (const auto& prebuilt = item.module->prebuilt; prebuilt && prebuilt->path) {
    folders_.insert((root / *prebuilt->path).parent_path().string());
  }
}

base::Strings Watched::files() const {
  std::set<std::string> plain;
  for (const base::Path file : files_) {
    if (!base::is_file(file)) {
      continue;
    }
    // Ninja drops "x/.." by spelling, which is wrong where x is a link.
    plain.insert(base::contains(file.native(), "/../")
                     ? std::filesystem::canonical(file.parent_path()) / file.filename()
                     : file.lexically_normal());
  }
  return {plain.begin(), plain.end()};
}

base::Strings Watched::folders() const {
  std::set<std::string> there;
  for (base::Path folder : folders_) {
    // What is not there can be watched only through the nearest folder that is.
    while (!base::is_folder(folder)) {
      folder = folder.parent_path();
    }
    there.insert(std::filesystem::canonical(folder));
  }
  return {there.begin(), there.end()};
}

} // namespace cupack::compile
