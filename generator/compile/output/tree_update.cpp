#include "compile/output/tree_update.hpp"

#include "base/interrupt.hpp"
#include "compile/output/flat.hpp"
#include "package/layout.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

bool uses_the_time(const ModuleResults& results) {
  return std::any_of(results.jobs.begin(), results.jobs.end(), [](const JobResult& job) {
    return std::any_of(job.record.reads.begin(), job.record.reads.end(),
                       [](const auto& list) { return list.second->epoch.has_value(); });
  });
}

} // namespace

std::optional<base::Error> error_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const base::Error& error) {
    return error;
  } catch (const std::exception& error) {
    return base::failure(error.what());
  }
}

TreeUpdate::TreeUpdate(const Project& project, const BuildInputs& inputs, const Options& options,
                       const Epoch& epoch, const base::Memo& memo, base::Reporter& reporter)
    : project_(project), inputs_(inputs), options_(options), epoch_(epoch),
      lock_check_(options.run.locked),
      files_(*project.paths, memo,
             project.toolchain() != nullptr ? project.toolchain()->path_for_steps().value_or("")
                                            : ""),
      messages_(reporter) {}

bool TreeUpdate::a_source_changed(int attempt) {
  const auto changed = files_.refresh();
  if (changed.empty()) {
    return false;
  }
  const auto name = base::quote(project_.paths->to_portable(changed.front()).text());
  if (constexpr int most_attempts = 4; attempt == most_attempts) {
    throw base::failure(name + " keeps changing while the build runs",
                        "build when nothing is writing to the sources");
  }
  messages_.note(name + " changed during the build; bringing it up to date");
  return true;
}

bool TreeUpdate::is_repeatable(const ModuleResults& results) const {
  const auto must_run_again = [&](const ReadsByDigest::value_type& list) {
    return !list.second->reusable || (list.second->epoch && !epoch_.fixed);
  };
  return std::none_of(results.jobs.begin(), results.jobs.end(), [&](const JobResult& job) {
    // Failures are not cached, so a module that did not compile is tried again.
    return (job.module->is_compiled() && results.left_out.contains(job.module)) ||
           std::any_of(job.record.reads.begin(), job.record.reads.end(), must_run_again);
  });
}

PackageSummary TreeUpdate::write(PackageBuilder& package, ModuleResults results,
                                 const BuildResult& so_far, const UpToDateCheck& up_to_date) {
  auto lock = make_inputs_lock(inputs_, results, package.copies(), files_);
  if (epoch_.fixed && uses_the_time(results)) {
    lock.lock.epoch = epoch_.seconds;
  }
  lock_check_.check(lock, files_, messages_);
  const bool repeatable = is_repeatable(results);
  const auto& tree = options_.run.tree;
  std::optional<FlatFiles> flat;
  const auto stage_flat = [&](const package::Manifest& manifest, const base::Path& staged) {
    if (options_.output.flat) {
      flat.emplace(options_.output, FlatFiles::Source{project_, manifest, tree, staged}, messages_);
    }
  };
  // Under the tree's lock, or the note could come to vouch for another build's files.
  const auto finish = [&](const package::Manifest& manifest) {
    auto outputs = flat ? flat->commit() : std::vector<base::Path>();
    outputs.push_back(tree / package::manifest_path(manifest.name));
    outputs.push_back(tree / package::signature_path(manifest.name));
    for (const auto& file : manifest.files) {
      outputs.push_back(tree / file.first);
    }
    if (repeatable) {
      up_to_date.remember({so_far.images, summarise(manifest), so_far.triggers},
                          messages_.messages(), files_, outputs);
    }
  };
  return summarise(package.commit(std::move(results), lock.lock, {stage_flat, finish}));
}

TreeUpdate::Outcome TreeUpdate::run(ModuleBuilder& modules, const UpToDateCheck& up_to_date,
                                    Timeline& timeline) {
  BuildResult result;
  auto error = error_of([&] {
    lock_check_.check_early(inputs_, files_);
    for (int attempt = 1;; ++attempt) {
      messages_.start_attempt();
      PackageBuilder package(project_, options_, files_, messages_);
      auto results = modules.build(files_, package.stager(), messages_);
      result = {.images = list_images(results, result.images),
                .triggers =
                    find_rebuild_triggers(project_, options_.config, results, package.copies())};
      timeline.end_phase("compile");
      base::throw_if_interrupted();
      if (results.error) {
        throw base::Error(*results.error);
      }
      if (a_source_changed(attempt)) {
        continue;
      }
      if (!options_.run.shard) {
        result.package = write(package, std::move(results), result, up_to_date);
      }
      break;
    }
    modules.trim_cache();
    timeline.end_phase("write");
  });
  return {std::move(result), std::move(error)};
}

} // namespace cupack::compile
