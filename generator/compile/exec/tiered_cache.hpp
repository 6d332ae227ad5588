#pragma once

#include "cache/remote.hpp"
#include "cache/store.hpp"
#include "compile/config/options.hpp"
#include "compile/exec/step_cache.hpp"

namespace cupack::compile {

/// The local cache, with a team's cache behind it if there is one. Remote hits are copied to the
/// local cache; under --remote-write, local hits and new results are uploaded.
class TieredCache : public StepCache {
public:
  TieredCache(const RunOptions& options, base::Reporter& reporter);

  cache::Entry records(const base::Sha256& key, Tier tier) override;
  void note_hit(const base::Sha256& key, const cache::Record& record, Tier tier) override;
  void add(const base::Sha256& key, const cache::Record& record) override;
  std::optional<std::string> blob(const base::Sha256& digest) override;
  base::Sha256 add_blob(std::string_view bytes) override { return local_.add_blob(bytes); }
  std::unique_ptr<Lock> lock(const base::Sha256& name) override;

  /// Keeps the local cache within its size. Call it once the results are in the tree.
  void trim() { local_.trim(max_bytes_); }

private:
  void upload(const base::Sha256& key, const cache::Record& record, bool just_made);

  cache::Store local_;
  std::uint64_t max_bytes_;
  std::optional<cache::Remote> remote_;
};

} // namespace cupack::compile
