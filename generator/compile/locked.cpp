#include "compile/locked.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"

#include <algorithm>

namespace cupack::compile {

package::InputsLock planned_lock(const Project& project, const Options& options) {
  const auto& paths = *project.paths;
  package::InputsLock lock{.targets = project.targets.targets};
  bool has_libraries = false;
  for (const auto& item : project.items) {
    const auto& module = *item.module;
    auto& entry = lock.modules[module.name];
    entry.kind = module.prebuilt ? "prebuilt" : package::kind_name(*module.kind);
    entry.sources = module.sources;
    entry.flags = paths.hide_in_flags(item.flags.summary());
    if (module.rdc) {
      entry.flags.emplace_back("-rdc=true");
    }
    for (const auto& library : module.links) {
      entry.flags.push_back("-l" + library);
    }
    has_libraries = has_libraries || (!module.prebuilt && package::is_host_kind(*module.kind));
    if (project.toolchain && !module.prebuilt) {
      lock.toolchain = project.toolchain->facts;
    }
  }
  for (const auto& name : lock.toolchain ? toolchain::compiler_variables() : base::Strings()) {
    if (const auto value = base::variable(name);
        value && (has_libraries || !toolchain::is_linker_variable(name))) {
      lock.settings[name] = paths.hide(*value);
    }
  }
  if (options.share_ptx) {
    lock.settings["share_ptx"] = "true";
  }
  if (options.strip && has_libraries) {
    lock.settings["strip"] = "true";
  }
  return lock;
}

std::string lock_name(const std::string& name) {
  const auto start = name.starts_with('<') ? name.find(">/") + 1 : 0;
  const auto rest = base::Path(name.substr(start)).lexically_normal().string();
  const bool climbs_out =
      start > 0 && base::Path(name.substr(start + 1)).lexically_normal().native().starts_with("..");
  return climbs_out ? name : name.substr(0, start) + rest;
}

Locked::Locked(const base::Path& path) : path_(path) {
  try {
    expected_ = package::read_inputs_lock(base::read_file(path));
  } catch (const base::Error& error) {
    throw base::usage_error(
        fmt::format("--locked: cannot use {}: {}", base::quote(path.string()), error.message()),
        error.hint().empty() ? "give the inputs.lock of a package tree" : error.hint());
  }
}

void Locked::check_plan(package::InputsLock planned, const PathMap& paths, FileIndex& index) const {
  for (const auto& [name, digest] : expected_.files) {
    // A file that cannot be found by its name is judged after the build.
    planned.files[name] = index.at(paths.path_of(name)).digest().value_or(digest);
  }
  check(planned);
}

void Locked::check(const package::InputsLock& actual) const {
  auto differences = package::differences(expected_, actual, package::Comparison::exact);
  if (constexpr std::size_t most = 20; differences.size() > most) {
    const auto more = differences.size() - most;
    differences.resize(most);
    differences.push_back(fmt::format("and {} more", more));
  }
  if (!differences.empty()) {
    throw base::failure(
        fmt::format("the build does not match {}:\n  {}", base::quote(path_.string()),
                    base::join(differences, "\n  ")),
        "restore what differs, or build without --locked and keep the new inputs.lock");
  }
}

} // namespace cupack::compile
