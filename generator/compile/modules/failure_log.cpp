#include "compile/modules/failure_log.hpp"

#include "base/format.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

base::Error listing(std::string_view heading, base::Strings lines, const std::string& hint) {
  std::sort(lines.begin(), lines.end());
  return base::failure(fmt::format("{}:\n  {}", heading, base::join(lines, "\n  ")), hint);
}

} // namespace

bool FailureLog::add(const Job& job, const base::Error& error) {
  const auto& module = *job.module;
  const auto for_target = job.target ? "for " + job.target->name() : "";
  const std::lock_guard lock(mutex_);
  if (module.may_fail && dynamic_cast<const CompileError*>(&error) != nullptr) {
    if (left_out_.insert(&module).second) {
      const auto why = job.target ? error.within(for_target) : error;
      reporter_.warning(fmt::format("leaving out the optional {}: {}{}", base::quote(module.name()),
                                    why.message(), why.hint().empty() ? "" : "; " + why.hint()));
    }
    return false;
  }
  failures_.push_back(
      error.within(fmt::format("cannot {} {}{}{}", module.recipe->prebuilt ? "use" : "build",
                               base::quote(module.name()), job.target ? " " : "", for_target)));
  return module.recipe->prebuilt || stops_the_build(error);
}

void FailureLog::add_miss(const Job& job, std::string_view reason) {
  const std::lock_guard lock(mutex_);
  if (!job.module->may_fail) {
    misses_.push_back(fmt::format("{}: {}", job.label(), reason));
  } else if (left_out_.insert(job.module).second) {
    reporter_.warning(fmt::format(
        "leaving out the optional {}: the cache lacks {}, and --cache-only compiles nothing; "
        "--strict makes that an error",
        base::quote(job.module->name()), base::quote(job.label())));
  }
}

bool FailureLog::is_left_out(const ConfiguredModule& module) {
  const std::lock_guard lock(mutex_);
  return left_out_.contains(&module);
}

std::optional<base::Error> FailureLog::verdict(std::size_t job_count) const {
  base::Strings messages;
  for (const auto& failure : failures_) {
    if (stops_the_build(failure) || failures_.size() == 1) {
      return failure;
    }
    messages.push_back(failure.message());
  }
  if (!messages.empty()) {
    return listing(
        fmt::format("{} of {} failed", messages.size(), base::count_of(job_count, "job")), messages,
        failures_.front().hint());
  }
  if (!misses_.empty()) {
    return listing(
        fmt::format("--cache-only: the cache lacks {} of {}", misses_.size(),
                    base::count_of(job_count, "result")),
        misses_, "build without --cache-only, or fill the cache with the same toolchain and flags");
  }
  return std::nullopt;
}

} // namespace cupack::compile
