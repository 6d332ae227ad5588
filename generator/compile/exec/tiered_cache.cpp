#include "compile/exec/tiered_cache.hpp"

#include "cache/upkeep.hpp"

namespace cupack::compile {
namespace {

struct HeldFileLock : StepCache::Lock {
  explicit HeldFileLock(std::optional<os::FileLock> lock) : lock(std::move(lock)) {}
  std::optional<os::FileLock> lock;
};

} // namespace

TieredCache::TieredCache(const RunOptions& options, base::Reporter& reporter)
    : local_(options.cache, reporter), max_bytes_(cache::max_size()) {
  if (options.remote_cache) {
    remote_.emplace(*options.remote_cache, options.remote_write, reporter);
  }
}

cache::Entry TieredCache::records(const base::Sha256& key, Tier tier) {
  if (tier == Tier::local) {
    return local_.entry(key);
  }
  return remote_ ? remote_->entry(key) : cache::Entry();
}

void TieredCache::note_hit(const base::Sha256& key, const cache::Record& record, Tier tier) {
  if (tier == Tier::remote) {
    local_.add(key, record);
  } else {
    local_.touch(key, record);
    upload(key, record, false);
  }
}

void TieredCache::add(const base::Sha256& key, const cache::Record& record) {
  local_.add(key, record);
  upload(key, record, true);
}

std::optional<std::string> TieredCache::blob(const base::Sha256& digest) {
  auto bytes = local_.blob(digest);
  if (!bytes && remote_) {
    bytes = remote_->blob(digest);
    if (bytes) {
      local_.add_blob(*bytes);
    }
  }
  return bytes;
}

std::unique_ptr<StepCache::Lock> TieredCache::lock(const base::Sha256& name) {
  return std::make_unique<HeldFileLock>(local_.lock(name));
}

void TieredCache::upload(const base::Sha256& key, const cache::Record& record, bool just_made) {
  if (remote_ && remote_->writable()) {
    remote_->upload(
        key, record, [&](const base::Sha256& digest) { return local_.blob(digest); }, just_made);
  }
}

} // namespace cupack::compile
