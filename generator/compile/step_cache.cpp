#include "compile/step_cache.hpp"

#include <algorithm>

namespace cupack::compile {

std::optional<std::string> StepCache::blob(const Sha256& digest) {
  auto bytes = store_.blob(digest);
  if (!bytes && remote_ != nullptr) {
    bytes = remote_->blob(digest);
    if (bytes) {
      store_.add_blob(*bytes);
    }
  }
  return bytes;
}

const StepCache::Checked* StepCache::check(const Sha256& digest) {
  std::unique_lock lock(mutex_);
  if (const auto known = checked_.find(digest); known != checked_.end()) {
    return &known->second;
  }
  lock.unlock();
  const auto bytes = blob(digest);
  auto conditions = bytes ? Conditions::decode(*bytes) : std::nullopt;
  if (!conditions) {
    return nullptr;
  }
  auto broken = conditions->broken(index_, paths_, epoch_);
  lock.lock();
  return &checked_.emplace(digest, Checked{std::move(*conditions), std::move(broken)})
              .first->second;
}

void StepCache::find_in(const cache::Entry& entry, Lookup& lookup) {
  const auto holds = [&](const Sha256& digest) {
    const Checked* checked = check(digest);
    if (checked != nullptr && !lookup.broken) {
      lookup.broken = checked->broken;
    }
    return checked != nullptr && !checked->broken;
  };
  for (const auto& record : entry) {
    if (std::all_of(record.conditions.begin(), record.conditions.end(), holds)) {
      lookup.record = record;
      return;
    }
  }
}

StepCache::Lookup StepCache::find(const Sha256& key, bool ask_remote) {
  Lookup lookup;
  find_in(store_.entry(key), lookup);
  if (lookup.record) {
    store_.touch(key, *lookup.record);
    offer(key, *lookup.record, false);
  } else if (ask_remote && remote_ != nullptr) {
    find_in(remote_->entry(key), lookup);
    lookup.remote = lookup.record.has_value();
    if (lookup.record) {
      store_.add(key, *lookup.record);
    }
  }
  return lookup;
}

Sha256 StepCache::add_conditions(Conditions conditions) {
  const auto bytes = conditions.encode();
  const auto digest = Sha256::of(bytes);
  auto broken = conditions.epoch.value_or(epoch_) != epoch_
                    ? conditions.broken(index_, paths_, epoch_)
                    : std::nullopt;
  // Held while writing, so that no record can name the blob before it is there.
  const std::lock_guard lock(mutex_);
  if (checked_.emplace(digest, Checked{std::move(conditions), std::move(broken)}).second) {
    store_.add_blob(bytes);
  }
  return digest;
}

const Conditions& StepCache::conditions(const Sha256& digest) {
  const std::lock_guard lock(mutex_);
  return checked_.at(digest).conditions;
}

bool StepCache::depends_on_the_clock(const std::optional<std::string>& fixed_epoch) const {
  return std::any_of(checked_.begin(), checked_.end(), [&](const auto& entry) {
    const auto& epoch = entry.second.conditions.epoch;
    return epoch && (!fixed_epoch || *epoch == Conditions::no_epoch);
  });
}

void StepCache::add(const Sha256& key, const cache::Record& record) {
  store_.add(key, record);
  offer(key, record, true);
}

void StepCache::offer(const Sha256& key, const cache::Record& record, bool just_made) {
  if (remote_ != nullptr && remote_->writable()) {
    remote_->offer(
        key, record, [&](const Sha256& digest) { return store_.blob(digest); }, just_made);
  }
}

} // namespace cupack::compile
