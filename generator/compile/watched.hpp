#pragma once

#include "compile/conditions.hpp"
#include "compile/project.hpp"

namespace cupack::compile {

/// What a build system must watch to know when to build again.
class Watched {
public:
  /// Starts with the recipe, its sources and the tools.
  explicit Watched(const Project& project);

  void add_file(const base::Path& path);
  void add(const Conditions& conditions);
  /// For a module that could not be made, and so has no list of what it read.
  void add_failed(const Item& item, FileIndex& index);

  // Absolute, sorted, and all there: Ninja would rebuild for ever for a missing one.
  base::Strings files() const;
  base::Strings folders() const;

private:
  void add_includes(const base::Path& file, const Item& item, FileIndex& index,
                    std::set<base::Path>& seen);

  const Project& project_;
  std::set<std::string> files_;
  std::set<std::string> folders_;
};

} // namespace cupack::compile
