#include "compile/jobs.hpp"

#include "base/format.hpp"
#include "base/parallel.hpp"
#include "compile/device_module.hpp"
#include "compile/host_module.hpp"
#include "compile/schedule.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

class JobRunner {
public:
  JobRunner(Engine& engine, const Project& project, Assembly& assembly)
      : engine_(engine), project_(project), assembly_(assembly),
        jobs_(schedule(project, engine.options, engine.history)) {
    for (const auto& item : project.items) {
      if (item.is_compiled() && shares_ptx(item, engine.options)) {
        sharing_.try_emplace(&item, item.targets);
      }
    }
  }

  std::optional<base::Error> run() {
    // Slots limit the tools. The further threads hash, look up and upload meanwhile.
    const auto& options = engine_.options;
    const unsigned threads = options.jobs * 2 + (options.remote_cache ? 12 : 0);
    base::parallel_for(jobs_.size(), threads, [&](std::size_t rank) { run_one(rank); });
    return verdict();
  }

private:
  PtxSharing* sharing_for(const Job& job) {
    const auto found = sharing_.find(job.item);
    return found != sharing_.end() && PtxSharing::shares(*job.target) ? &found->second : nullptr;
  }

  void make(const Job& job, std::size_t rank, Story& story) {
    const Item& item = *job.item;
    const auto& sources = item.module->sources;
    const Owner owner{job.label(), job.source.empty() ? sources.front() : job.source, rank};
    if (job.target) {
      const auto image =
          build_image(engine_, project_, item, *job.target, sharing_for(job), owner, story);
      assembly_.add_image(item, *job.target, image.bytes, image.ptx_from, story);
    } else if (job.source.empty()) {
      const auto library = build_library(engine_, project_, item, owner, story);
      assembly_.add_library(item, library, story);
    } else {
      const auto task = object_task(project_, item, job.source);
      Unit(engine_, engine_.planner.plan(task), owner, settings_of(engine_, task), story).product();
      assembly_.add_rows(item, {}, story.compiled ? Status::built : Status::cached,
                         "the object of " + base::quote(job.source), story);
    }
  }

  void run_one(std::size_t rank) {
    const Job& job = jobs_[rank];
    const Item& item = *job.item;
    Story story;
    const auto give_up = [&](Status status, const std::string& reason) {
      assembly_.add_rows(item, job.target ? target::Targets{*job.target} : item.targets, status,
                         reason, story);
    };
    try {
      if (assembly_.is_dropped(item)) {
        throw Cancelled();
      }
      make(job, rank, story);
      report(job, story);
    } catch (const Cancelled&) {
      give_up(Status::skipped, "the build stopped");
    } catch (const Rejected&) {
      give_up(Status::rejected, story.reason);
      const std::lock_guard lock(mutex_);
      rejections_.push_back(fmt::format("{}: {}", job.label(), story.reason));
    } catch (const base::Error& error) {
      const bool interrupted = error.kind() == base::ErrorKind::interrupted;
      give_up(interrupted ? Status::skipped : Status::failed, error.message());
      if (dynamic_cast<const CompileError*>(&error) != nullptr &&
          Project::may_drop(item, engine_.options)) {
        assembly_.drop(item, job.target ? error.within("for " + job.target->name()) : error);
      } else {
        fail(job, error);
      }
    } catch (const std::exception& error) {
      give_up(Status::failed, error.what());
      fail(job, base::failure(error.what()));
    }
    if (auto* sharing = sharing_for(job)) {
      sharing->finish(*job.target);
    }
  }

  void report(const Job& job, const Story& story) {
    const std::lock_guard lock(mutex_);
    ++done_;
    if (story.compiled) {
      engine_.reporter.progress(done_, jobs_.size(), job.label());
    } else {
      engine_.reporter.status(fmt::format("[{}/{}] {}", done_, jobs_.size(), job.label()));
    }
  }

  void fail(const Job& job, const base::Error& error) {
    const std::lock_guard lock(mutex_);
    failures_.push_back(error.within(fmt::format("cannot build {}{}", base::quote(job.item->name()),
                                                 job.target ? " for " + job.target->name() : "")));
    if (!engine_.options.keep_going || error.kind() != base::ErrorKind::failed) {
      engine_.slots.cancel();
    }
  }

  static base::Error listing(std::string_view heading, base::Strings lines,
                             const std::string& hint) {
    std::sort(lines.begin(), lines.end());
    return base::failure(fmt::format("{}:\n  {}", heading, base::join(lines, "\n  ")), hint);
  }

  std::optional<base::Error> verdict() const {
    base::Strings messages;
    for (const auto& failure : failures_) {
      if (!engine_.options.keep_going || failure.kind() != base::ErrorKind::failed ||
          failures_.size() == 1) {
        return failure;
      }
      messages.push_back(failure.message());
    }
    if (!messages.empty()) {
      return listing(
          fmt::format("{} of {} failed", messages.size(), base::count_of(jobs_.size(), "job")),
          messages, failures_.front().hint());
    }
    if (!rejections_.empty()) {
      return listing(
          fmt::format("--cache-only: the cache lacks {} of {}", rejections_.size(),
                      base::count_of(jobs_.size(), "result")),
          rejections_,
          "build without --cache-only, or fill the cache with the same toolchain and flags");
    }
    return std::nullopt;
  }

  Engine& engine_;
  const Project& project_;
  Assembly& assembly_;
  std::vector<Job> jobs_;
  std::map<const Item*, PtxSharing> sharing_;

  std::mutex mutex_;
  std::size_t done_ = 0;
  std::vector<base::Error> failures_;
  base::Strings rejections_;
};

} // namespace

std::optional<base::Error> run_jobs(Engine& engine, const Project& project, Assembly& assembly) {
  return JobRunner(engine, project, assembly).run();
}

} // namespace cupack::compile
