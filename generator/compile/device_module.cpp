#include "compile/device_module.hpp"

#include "base/interrupt.hpp"

namespace cupack::compile {

using package::ModuleKind;
using target::Target;

bool PtxSharing::shares(const Target& target) {
  return target.scope == target::Scope::plain && !target.is_ptx();
}

PtxSharing::PtxSharing(const target::Targets& targets) {
  for (const auto& target : targets) {
    if (shares(target)) {
      targets_[target];
    }
  }
}

void PtxSharing::wait_until(const bool& flag, std::unique_lock<std::mutex>& lock) {
  // After an interruption, the target that is waited for may never start.
  while (!changed_.wait_for(lock, std::chrono::milliseconds(200), [&] { return flag; })) {
    base::throw_if_interrupted();
  }
}

Target PtxSharing::leader(const Target& target, const std::optional<Sha256>& text) {
  std::unique_lock lock(mutex_);
  targets_.at(target) = {.told = true, .text = text};
  changed_.notify_all();
  for (const auto& older : targets_) {
    wait_until(older.second.told, lock);
    if (older.first == target || (text && older.second.text == text)) {
      return older.first;
    }
  }
  return target;
}

void PtxSharing::wait_for(const Target& leader) {
  std::unique_lock lock(mutex_);
  wait_until(targets_.at(leader).finished, lock);
}

void PtxSharing::finish(const Target& target) {
  const std::lock_guard lock(mutex_);
  auto& progress = targets_.at(target);
  progress.told = progress.finished = true;
  changed_.notify_all();
}

BuiltImage build_image(Engine& engine, const Project& project, const Item& item,
                       const Target& target, PtxSharing* sharing, const Owner& owner,
                       Story& story) {
  const auto& sources = item.module->sources;
  const auto kind = *item.module->kind;
  const bool relocatable = kind == ModuleKind::relocatable || sources.size() > 1;
  std::vector<Task> tasks;
  for (const auto& source : sources) {
    auto& task = tasks.emplace_back(task_for(project, item, source, relocatable));
    task.output = kind == ModuleKind::ptx ? Task::Output::ptx : Task::Output::fatbin;
    task.gencodes = {{target.as_ptx(), target}};
    task.relocatable = relocatable;
  }
  Task& task = tasks.front();
  if (tasks.size() > 1) {
    LinkInputs inputs(engine);
    inputs.compile(tasks, owner, story);
    return {inputs.device_link(task, owner, story)};
  }

  std::optional<Unit> unit;
  const auto start = [&] {
    unit.emplace(engine, engine.planner.plan(task), owner, settings_of(engine, task), story);
  };
  start();
  const Target leader = sharing != nullptr ? sharing->leader(target, unit->preprocess()) : target;
  if (leader == target) {
    return {unit->product()};
  }
  // This plan's preprocess and cicc steps are the leader's own, and so are hits.
  unit.reset();
  sharing->wait_for(leader);
  task.gencodes = {{leader.as_ptx(), target}};
  start();
  return {unit->product(), leader.as_ptx()};
}

} // namespace cupack::compile
