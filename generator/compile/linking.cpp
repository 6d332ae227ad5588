#include "compile/linking.hpp"

#include "base/format.hpp"
#include "base/parallel.hpp"

#include <algorithm>
#include <numeric>

namespace cupack::compile {

Task task_for(const Project& project, const Item& item, const std::string& source, bool linked) {
  // The module's name tells apart a matrix's copies of one source. Flags are left out, so that a
  // define which a source does not use leaves it alone.
  const auto scope = linked ? fmt::format("{}/{}/", project.recipe.package.name, item.name()) : "";
  return {.flags = &item.flags, .source = source, .identity = scope + source};
}

base::Strings settings_of(const Engine& engine, const Task& task) {
  auto settings = engine.paths.hide_in_flags(task.flags->summary());
  for (const auto& gencode : task.gencodes) {
    settings.push_back(gencode.code.name());
  }
  if (engine.options.share_ptx) {
    settings.emplace_back("--share-ptx");
  }
  if (task.relocatable) {
    settings.emplace_back("-rdc=true");
  }
  if (engine.options.engine == EngineKind::nvcc) {
    settings.emplace_back("--engine nvcc");
  }
  return settings;
}

Owner part_of(const Owner& whole, const std::string& source) {
  return {fmt::format("{} {}", whole.label, source), source, whole.rank};
}

Unit::Given LinkInputs::keep(std::string name, std::string_view bytes) const {
  const base::Path path = folder_.path() / name;
  base::write_file(path, bytes);
  return {std::move(name), Sha256::of(bytes), path};
}

void LinkInputs::add(std::string name, std::string_view bytes) {
  files_.push_back(keep(std::move(name), bytes));
}

void LinkInputs::compile(const std::vector<Task>& tasks, const Owner& owner, Story& story) {
  std::vector<double> times;
  for (const auto& task : tasks) {
    times.push_back(engine_.history.of(part_of(owner, task.source).label).elapsed_ms);
  }
  std::vector<std::size_t> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return times[a] > times[b]; });

  files_.resize(tasks.size());
  std::vector<Story> stories(tasks.size());
  std::exception_ptr failure;
  try {
    base::parallel_for(tasks.size(), engine_.options.jobs + 1, [&](std::size_t turn) {
      const std::size_t i = order[turn];
      const Task& task = tasks[i];
      const auto bytes = Unit(engine_, engine_.planner.plan(task), part_of(owner, task.source),
                              settings_of(engine_, task), stories[i])
                             .product();
      files_[i] =
          keep(fmt::format("{}_{}.{}", base::c_identifier(base::Path(task.source).stem().string()),
                           i, task.output == Task::Output::object ? "o" : "fatbin"),
               bytes);
    });
  } catch (...) {
    failure = std::current_exception();
  }
  for (const auto& one : stories) {
    story.add(one);
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

base::Strings LinkInputs::names() const {
  base::Strings names;
  for (const auto& file : files_) {
    names.push_back(file.name);
  }
  return names;
}

std::string LinkInputs::device_link(Task task, const Owner& owner, Story& story) {
  task.output = task.output == Task::Output::object ? Task::Output::linked_object
                                                    : Task::Output::linked_fatbin;
  task.source.clear();
  task.relocatable = false;
  task.given = names();
  return Unit(engine_, engine_.planner.plan(task), {owner.label + " (device link)", "", owner.rank},
              settings_of(engine_, task), story, files_)
      .product();
}

} // namespace cupack::compile
