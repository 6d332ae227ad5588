#pragma once

#include "compile/config/project.hpp"

#include <deque>

namespace cupack::compile {

/// --flat: the tree's generated headers, embedding source, arrays and libraries under fixed names
/// in one folder, for build systems whose outputs cannot lie in subfolders. They are written under
/// temporary names first, so that a folder which cannot take them fails the build before the tree
/// has changed.
class FlatFiles {
public:
  struct Source {
    const Project& project;
    const package::Manifest& manifest;
    const base::Path& tree;   ///< Where the package's files will be.
    const base::Path& staged; ///< Where they are now.
  };

  FlatFiles(base::Path folder, const Source& source);

  /// Replaces the files that differ, and removes the libraries and arrays that the package no
  /// longer has. Returns the paths of all that it looks after.
  std::vector<base::Path> commit();

private:
  void add(const base::Path& name, std::string_view bytes, unsigned mode = 0666);
  void add_arrays(const Source& source);
  void add_static_library(const std::string& module, std::string_view archive,
                          const Project& project);
  void add_libraries(const Source& source);
  void find_outdated_libraries(const Source& source);

  base::Path folder_;
  std::deque<base::AtomicFile> changed_;
  std::vector<base::Path> paths_;
  std::vector<base::Path> outdated_;
};

} // namespace cupack::compile
