#include "compile/schedule.hpp"

#include "base/format.hpp"
#include "base/stamp.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

/// A guess from the sources alone, and so the same on every machine: a fixed cost for the toolkit's
/// headers, and a millisecond for each 20 bytes.
double guess_ms(const Project& project, const Job& job) {
  double total = 0;
  for (const auto& source :
       job.source.empty() ? job.item->module->sources : base::Strings{job.source}) {
    total += 400 + static_cast<double>(base::Stamp::of(project.recipe.root / source).size) / 20;
  }
  return job.target ? total : total * static_cast<double>(job.item->targets.size());
}

double expected_ms(const Project& project, const Job& job, const History& history) {
  double total = history.of(job.label()).elapsed_ms;
  for (const auto& source : job.item->module->sources) {
    total += history.of(fmt::format("{} {}", job.label(), source)).elapsed_ms;
  }
  return total > 0 ? total : guess_ms(project, job);
}

/// Jobs that must run in one process.
struct Group {
  std::vector<Job> jobs;
  double weight = 0;
};

std::vector<Group> groups_of(const Project& project, const Options& options) {
  std::vector<Group> groups;
  for (const auto& item : project.items) {
    if (!item.is_compiled()) {
      continue;
    }
    if (!package::is_host_kind(*item.module->kind)) {
      for (const auto& target : item.targets) {
        if (target == *item.targets.begin() || !shares_ptx(item, options)) {
          groups.emplace_back();
        }
        groups.back().jobs.push_back({&item, target});
      }
      continue;
    }
    for (const auto& source : options.shard ? item.module->sources : base::Strings(1)) {
      groups.push_back({{{&item, std::nullopt, source}}});
    }
  }
  return groups;
}

void sort_heaviest_first(std::vector<Group>& groups,
                         const std::function<double(const Job&)>& weigh) {
  for (auto& group : groups) {
    group.weight = 0;
    for (const auto& job : group.jobs) {
      group.weight += weigh(job);
    }
  }
  std::stable_sort(groups.begin(), groups.end(),
                   [](const Group& a, const Group& b) { return a.weight > b.weight; });
}

/// Each group goes to the shard with the least so far. Remembered times would balance better, but
/// differ between machines and change while the shards run.
std::vector<Group> share_of(std::vector<Group> groups, const Project& project, const Shard& shard) {
  sort_heaviest_first(groups, [&](const Job& job) { return guess_ms(project, job); });
  std::vector<double> loads(std::min<std::size_t>(shard.count, groups.size()));
  std::vector<Group> ours;
  for (auto& group : groups) {
    const auto least = std::min_element(loads.begin(), loads.end());
    *least += group.weight;
    if (static_cast<std::uint64_t>(least - loads.begin()) + 1 == shard.index) {
      ours.push_back(std::move(group));
    }
  }
  return ours;
}

} // namespace

std::string Job::label() const {
  const auto detail = target ? target->name() : source;
  return detail.empty() ? item->name() : fmt::format("{} {}", item->name(), detail);
}

bool shares_ptx(const Item& item, const Options& options) {
  return options.share_ptx && item.module->kind == package::ModuleKind::fatbin &&
         item.module->sources.size() == 1;
}

std::vector<Job> schedule(const Project& project, const Options& options, const History& history) {
  auto groups = groups_of(project, options);
  if (options.shard) {
    groups = share_of(std::move(groups), project, *options.shard);
  }
  sort_heaviest_first(groups, [&](const Job& job) { return expected_ms(project, job, history); });
  // Every group's first job, then every second: by then the PTX that it may want is made.
  std::vector<Job> jobs;
  for (std::size_t turn = 0; !groups.empty(); ++turn) {
    for (const auto& group : groups) {
      jobs.push_back(group.jobs[turn]);
    }
    std::erase_if(groups, [&](const Group& group) { return group.jobs.size() == turn + 1; });
  }
  return jobs;
}

} // namespace cupack::compile
