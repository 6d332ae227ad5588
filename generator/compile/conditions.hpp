#pragma once

#include "compile/file_index.hpp"
#include "compile/path_map.hpp"

#include <set>

namespace cupack::compile {

/// What must be true of the files for a step to give the same result again. Files are named as by
/// PathMap.
struct Conditions {
  std::map<std::string, base::Sha256> read{};
  std::set<std::string> absent{};
  std::set<std::string> present{};    ///< Tested for, but not read.
  std::optional<std::string> epoch{}; ///< For a source that uses the time.
  /// Matches none: __TIMESTAMP__ follows a file's own time.
  static constexpr std::string_view no_epoch = "none";

  std::string encode() const;
  static std::optional<Conditions> decode(std::string_view bytes);

  /// The first that no longer holds, as "'x.h' changed".
  std::optional<std::string> broken(FileIndex& index, const PathMap& paths,
                                    std::string_view current_epoch) const;
};

/// What a compiler told of its run.
struct Observation {
  base::Strings read{};      ///< Absolute, or relative to the root.
  base::Strings assembled{}; ///< Likewise, but by .incbin or .include, and so not scanned.
  /// Empty for the linker, whose inputs are not scanned.
  std::optional<SearchPath> search{};
  base::Strings arguments{};
  FileIndex::Moment start{};
  std::string epoch{};
};

struct Discovery {
  /// Those that come from toolkit and system headers are apart: they are most of the list, and the
  /// same for most sources, so they are stored and checked once.
  Conditions shared{};
  Conditions own{};
  bool steady = true; ///< False if an input changed while the step ran.
};

/// Works out the files that the compiler looked for in vain, from those that it read.
Discovery discover(const Observation& observation, FileIndex& index, const PathMap& paths);

} // namespace cupack::compile
