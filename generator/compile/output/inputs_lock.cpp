#include "compile/output/inputs_lock.hpp"

#include "base/format.hpp"
#include "compile/plan/named_files.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

/// Revision 1 has the linker's variables even where nothing is linked, and lacks one of Clang's.
void align_with_first_revision(const package::InputsLock& old, package::InputsLock& actual) {
  const bool links = std::any_of(old.modules.begin(), old.modules.end(),
                                 [](const auto& module) { return module.second.kind == "shared"; });
  for (const auto& [name, value] : old.settings) {
    if (!links && toolchain::is_linker_variable(name)) {
      actual.settings[name] = value;
    }
  }
  actual.settings.erase("CCC_OVERRIDE_OPTIONS");
}

/// `lock` with `convert` applied to each text that may not be UTF-8.
package::InputsLock converted(package::InputsLock lock, std::string (*convert)(std::string_view)) {
  for (auto& setting : lock.settings) {
    setting.second = convert(setting.second);
  }
  for (auto& [name, module] : lock.modules) {
    base::Strings none;
    for (auto* words :
         {&module.sources, &module.flags, module.recipe_flags ? &*module.recipe_flags : &none}) {
      std::transform(words->begin(), words->end(), words->begin(), convert);
    }
  }
  for (const auto& [name, digest] : std::exchange(lock.files, {})) {
    lock.files.emplace(convert(name), digest);
  }
  return lock;
}

} // namespace

NewLock make_inputs_lock(const BuildInputs& inputs, const ModuleResults& results,
                         const std::vector<CopiedFile>& copies, FileIndex& files) {
  auto lock = inputs.lock();
  for (const auto& copy : copies) {
    lock.files[copy.name.text()] = copy.digest;
  }
  ReadsByDigest lists;
  std::set<const ConfiguredModule*> compiled;
  for (const auto& job : results.jobs) {
    if (job.prebuilt) {
      lock.files[job.prebuilt->name.text()] = job.prebuilt->digest;
    }
    if (!results.left_out.contains(job.module)) {
      lists.insert(job.record.reads.begin(), job.record.reads.end());
      if (job.module->is_compiled()) {
        compiled.insert(job.module);
      }
    }
  }
  std::set<PortablePath> listed;
  for (const auto& list : lists) {
    for (const auto& fact : list.second->facts) {
      if (fact.listed) {
        listed.insert(fact.path);
      }
    }
  }
  const auto add = [&](const PortablePath& path) {
    const auto digest = files.digest(path);
    return digest && lock.files.insert_or_assign(path.normalised().text(), *digest).second;
  };
  std::for_each(listed.begin(), listed.end(), add);
  base::Strings only_named;
  for (const auto* module : compiled) {
    auto named = files_named_by(module->flags, files.paths());
    named.merge(precompiled_headers_named_by(module->flags, files.paths()));
    for (const auto& path : named) {
      if (add(path)) {
        only_named.push_back(path.normalised().text());
      }
    }
  }
  return {converted(std::move(lock), base::escape_non_utf8), std::move(only_named)};
}

LockCheck::LockCheck(const std::optional<base::Path>& file) : path_(file.value_or("")) {
  try {
    if (file) {
      expected_ =
          converted(package::read_inputs_lock(base::read_file(*file)), base::unescape_non_utf8);
    }
  } catch (const base::Error& error) {
    throw base::usage_error(
        fmt::format("--locked: cannot use {}: {}", base::quote(path_.string()), error.message()),
        error.hint().empty() ? "give the inputs.lock of a package tree" : error.hint());
  }
}

void LockCheck::check_early(const BuildInputs& inputs, FileView& files) const {
  if (!expected_) {
    return;
  }
  auto planned = inputs.lock();
  for (const auto& [name, digest] : expected_->files) {
    // A file that cannot be found by its name is judged after the build.
    planned.files[name] = files.digest(PortablePath::parse(name)).value_or(digest);
  }
  require_equal(std::move(planned));
}

void LockCheck::check(const NewLock& actual, FileView& files, base::Reporter& reporter) const {
  if (!expected_) {
    return;
  }
  auto lock = converted(actual.lock, base::unescape_non_utf8);
  if (expected_->revision == 1) {
    for (const auto& name : actual.only_named) {
      if (!expected_->files.contains(name)) {
        reporter.warning(fmt::format("{} is from cupack 1.0 and does not list {}, which a flag "
                                     "names; keep this build's inputs.lock to have it checked",
                                     base::quote(path_.string()), base::quote(name)));
        lock.files.erase(name);
      }
    }
    // It also lists each precompiled header that was in reach, and the header it stands for.
    for (const auto& [name, digest] : expected_->files) {
      const bool precompiled = name.ends_with(".gch") || expected_->files.contains(name + ".gch");
      if (precompiled && files.digest(PortablePath::parse(name)) == digest) {
        lock.files.emplace(name, digest);
      }
    }
  }
  require_equal(std::move(lock));
}

void LockCheck::require_equal(package::InputsLock actual) const {
  if (expected_->revision == 1) {
    align_with_first_revision(*expected_, actual);
  }
  auto differences = package::differences(*expected_, actual, package::Comparison::exact);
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
