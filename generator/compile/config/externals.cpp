#include "compile/config/externals.hpp"

#include "base/format.hpp"
#include "base/parallel.hpp"
#include "toolchain/python.hpp"

namespace cupack::compile {
namespace {

base::Error not_given(const recipe::Recipe& recipe, const std::string& name) {
  const auto message = "the recipe needs the external " + base::quote(name);
  if (recipe.externals.contains(name)) {
    return base::usage_error(message, fmt::format("give its folder as --external {}=DIR", name));
  }
  base::Strings declared;
  for (const auto& external : recipe.externals) {
    declared.push_back(external.first);
  }
  const auto near = base::did_you_mean(name, declared);
  return base::usage_error(
      message, !near.empty()
                   ? near
                   : fmt::format("give its include folder as --external {0}=DIR, or say where it "
                                 "comes from under [external.{0}]",
                                 name));
}

base::Strings folders_within(const base::Path& root, const base::Strings& names,
                             const std::string& external) {
  base::Strings folders;
  for (const auto& name : names) {
    if (!base::is_folder(root / name)) {
      auto present = base::list_folder(root);
      std::erase_if(present, [&](const std::string& entry) {
        return entry.starts_with('.') || !base::is_folder(root / entry);
      });
      throw base::usage_error(
          fmt::format("the external {} has no folder {} in {}", base::quote(external),
                      base::quote(name), base::quote(root.native())),
          "its 'include' and 'lib' start from there, where the folders are: " +
              (present.empty() ? "none"
                               : base::printable(base::join(present, ", ").substr(0, 500))));
    }
    folders.push_back(name == "." ? root : root / name);
  }
  return folders;
}

} // namespace

std::map<std::string, base::Path> Externals::places() const {
  std::map<std::string, base::Path> places;
  for (const auto& [name, external] : found) {
    places[name] = external.root;
    if (external.python_headers) {
      places[name + ":python"] = *external.python_headers;
    }
  }
  return places;
}

FoundExternal ExternalFinder::locate(const recipe::Recipe& recipe, const std::string& name) const {
  const auto declared = recipe.externals.find(name);
  const auto external = declared != recipe.externals.end() ? declared->second : recipe::External();
  FoundExternal found;
  if (const auto given = options_.externals.find(name); given != options_.externals.end()) {
    found.root = given->second;
  } else if (external.is_fetched()) {
    found.root = std::filesystem::canonical(pinned_.external(recipe, name));
  }
  if (const auto* origin = std::get_if<recipe::PythonOrigin>(&external.origin)) {
    try {
      const auto python =
          toolchain::ask_python(options_.python, found.root.empty() ? origin->package : "");
      found.root = found.root.empty() ? base::real_path(python.package) : found.root;
      found.python_headers = base::real_path(python.headers);
    } catch (const base::Error& error) {
      throw error.within("cannot find the external " + base::quote(name));
    }
  }
  if (found.root.empty()) {
    throw not_given(recipe, name);
  }
  found.includes = folders_within(found.root, external.include, name);
  found.library_folders = folders_within(found.root, external.lib, name);
  if (found.python_headers) {
    found.includes.push_back(*found.python_headers);
  }
  return found;
}

void ExternalFinder::look_for(const recipe::Recipe& recipe, const std::string& name) {
  std::unique_lock lock(mutex_);
  if (externals_.found.contains(name) || externals_.missing.contains(name)) {
    return;
  }
  lock.unlock();
  try {
    auto found = locate(recipe, name);
    lock.lock();
    externals_.found.emplace(name, std::move(found));
  } catch (const base::Error& error) {
    if (error.kind() == base::ErrorKind::interrupted) {
      throw;
    }
    lock.lock();
    externals_.missing.emplace(name, error);
  }
}

base::Path ExternalFinder::root_of(const recipe::Recipe& recipe, const std::string& name) {
  look_for(recipe, name);
  if (const auto why = externals_.missing.find(name); why != externals_.missing.end()) {
    throw base::Error(why->second);
  }
  return externals_.found.at(name).root;
}

Externals ExternalFinder::find_all(const recipe::Recipe& recipe, std::set<std::string> needed) {
  for (const auto& given : options_.externals) {
    needed.insert(given.first);
  }
  const base::Strings names(needed.begin(), needed.end());
  base::parallel_for(names.size(), 4, [&](std::size_t index) { look_for(recipe, names[index]); });
  return externals_;
}

} // namespace cupack::compile
