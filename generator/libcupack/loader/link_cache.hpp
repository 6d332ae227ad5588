#pragma once

#include "base/files.hpp"
#include "base/hash.hpp"

#include <optional>
#include <string>

namespace cupack::loader {

struct LinkOutput {
  std::string cubin;
  std::string log;
};

/// Results of links, on disk. What is found there runs on the GPU with no signature, so the cache
/// is used only if no other user can write to its folder. It never fails: any error is a miss.
class LinkCache {
public:
  /// Uses link-<uid> within `folder`.
  explicit LinkCache(const base::Path& folder);

  std::optional<LinkOutput> find(const base::Sha256& key) const;
  /// Drops the least recently used entries beyond the size limit.
  void store(const base::Sha256& key, const LinkOutput& output) const;

private:
  bool is_private() const;
  void trim() const;

  base::Path folder_;
};

} // namespace cupack::loader
