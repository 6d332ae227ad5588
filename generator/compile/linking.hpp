#pragma once

#include "compile/project.hpp"
#include "compile/unit.hpp"

namespace cupack::compile {

/// Makes a task of one of an item's sources. `linked` says that its result will meet other sources'
/// in a link, where their internal symbols must not collide.
Task task_for(const Project& project, const Item& item, const std::string& source, bool linked);

/// The item's flags and this task's targets, for explaining a rebuild.
base::Strings settings_of(const Engine& engine, const Task& task);

/// The results of several units, on disk for a link step.
class LinkInputs {
public:
  explicit LinkInputs(Engine& engine) : engine_(engine) {}

  /// Compiles the tasks side by side. `owner` is that of the whole; each unit's label gets its
  /// source.
  void compile(const std::vector<Task>& tasks, const Owner& owner, Story& story);
  /// Device-links all that is here.
  std::string device_link(Task task, const Owner& owner, Story& story);
  void add(std::string name, std::string_view bytes);

  const std::vector<Unit::Given>& files() const { return files_; }
  base::Strings names() const;

private:
  Unit::Given keep(std::string name, std::string_view bytes) const;

  Engine& engine_;
  base::TempFolder folder_;
  std::vector<Unit::Given> files_;
};

/// The owner of one source's unit within a larger result.
Owner part_of(const Owner& whole, const std::string& source);

} // namespace cupack::compile
