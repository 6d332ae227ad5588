#include "compile/output/inputs_lock.hpp"

#include "base/format.hpp"

namespace cupack::compile {

package::InputsLock make_inputs_lock(const BuildInputs& inputs, const ModuleResults& results,
                                     const std::vector<CopiedFile>& copies) {
  auto lock = inputs.lock();
  for (const auto& copy : copies) {
    lock.files[copy.name.text()] = copy.digest;
  }
  ReadsByDigest lists;
  for (const auto& job : results.jobs) {
    if (job.prebuilt) {
      lock.files[job.prebuilt->name.text()] = job.prebuilt->digest;
    }
    if (!results.left_out.contains(job.module)) {
      lists.insert(job.record.reads.begin(), job.record.reads.end());
    }
  }
  std::map<PortablePath, base::Sha256> read;
  for (const auto& list : lists) {
    read.insert(list.second->read.begin(), list.second->read.end());
  }
  for (const auto& [path, digest] : read) {
    lock.files[path.normalised().text()] = digest;
  }
  return lock;
}

LockCheck::LockCheck(const std::optional<base::Path>& file) : path_(file.value_or("")) {
  try {
    if (file) {
      expected_ = package::read_inputs_lock(base::read_file(*file));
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
  check(planned);
}

void LockCheck::check(const package::InputsLock& actual) const {
  if (!expected_) {
    return;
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
