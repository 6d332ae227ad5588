#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

#include <map>

namespace cupack::compile {

enum class EngineKind { staged, nvcc };

/// Share `index` of `count`, from 1.
struct Shard {
  std::uint64_t index = 1;
  std::uint64_t count = 1;
};

struct Options {
  base::Path recipe{};
  base::Path tree{}; ///< Absolute. A shard writes none.
  std::optional<base::Path> flat{};

  std::optional<std::string> targets{};
  base::Strings modules{};
  std::map<std::string, bool> features{};
  std::optional<std::string> variant{};
  base::Strings defines{};
  base::Strings flags{};
  base::Strings host_flags{};
  std::map<std::string, base::Path> externals{};
  std::string libdir = "lib";
  bool strip = false;
  bool strict = false;
  std::optional<base::Path> locked{};

  unsigned jobs = 1;
  std::optional<std::string> nvcc{};
  std::optional<std::string> ccbin{};
  EngineKind engine = EngineKind::staged;
  bool share_ptx = false;
  std::optional<Shard> shard{};
  bool keep_going = false;

  base::Path cache{};
  bool cache_only = false;
  std::optional<std::string> remote_cache{};
  bool remote_write = false;
  bool trace = false;
};

} // namespace cupack::compile
