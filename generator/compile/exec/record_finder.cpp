#include "compile/exec/record_finder.hpp"

#include <algorithm>

namespace cupack::compile {

const RecordFinder::CheckedReads* RecordFinder::check(const base::Sha256& digest) {
  std::unique_lock lock(mutex_);
  if (const auto known = checked_.find(digest); known != checked_.end()) {
    return &known->second;
  }
  lock.unlock();
  const auto bytes = cache_.blob(digest);
  auto reads = bytes ? ObservedReads::decode(*bytes) : std::nullopt;
  if (!reads) {
    return nullptr;
  }
  auto change = reads->first_change(files_, epoch_);
  CheckedReads checked{std::make_shared<ObservedReads>(std::move(*reads)), std::move(change)};
  lock.lock();
  return &checked_.emplace(digest, std::move(checked)).first->second;
}

RecordFinder::Found RecordFinder::find(const base::Sha256& key, bool ask_remote) {
  Found found;
  const auto holds = [&](const base::Sha256& digest) {
    const CheckedReads* checked = check(digest);
    if (checked != nullptr && !found.change) {
      found.change = checked->change;
    }
    return checked != nullptr && !checked->change;
  };
  for (const auto tier : {StepCache::Tier::local, StepCache::Tier::remote}) {
    const bool remote = tier == StepCache::Tier::remote;
    for (auto& record : remote && !ask_remote ? cache::Entry() : cache_.records(key, tier)) {
      if (std::all_of(record.reads.begin(), record.reads.end(), holds)) {
        cache_.note_hit(key, record, tier);
        return {std::move(record), remote};
      }
    }
  }
  return found;
}

base::Sha256 RecordFinder::store(ObservedReads reads) {
  const auto bytes = reads.encode();
  const auto digest = base::Sha256::of(bytes);
  auto change =
      reads.epoch.value_or(epoch_) != epoch_ ? reads.first_change(files_, epoch_) : std::nullopt;
  CheckedReads checked{std::make_shared<ObservedReads>(std::move(reads)), std::move(change)};
  // Held while writing, so that no record can name the blob before it is there.
  const std::lock_guard lock(mutex_);
  if (checked_.emplace(digest, std::move(checked)).second) {
    cache_.add_blob(bytes);
  }
  return digest;
}

RecordFinder::NewReads RecordFinder::add_reads(const FileAccesses& accesses,
                                               const FileView::Moment& start) {
  // The toolkit's and the system's headers are most of the list, and the same for most sources. In
  // a list of their own they are stored and checked once.
  ObservedReads own;
  ObservedReads installed;
  const auto list_for = [&](const PortablePath& path) -> ObservedReads& {
    return path.is_installed() ? installed : own;
  };
  bool reliable = true;
  for (const auto& path : accesses.read) {
    if (const auto digest = files_.digest(path)) {
      list_for(path).read.emplace(path, *digest);
    } else {
      reliable = false;
    }
  }
  for (const auto& path : accesses.absent) {
    list_for(path).absent.insert(path);
  }
  for (const auto& path : accesses.present) {
    list_for(path).present.insert(path);
  }
  for (const auto* paths : {&accesses.read, &accesses.passed_over}) {
    for (const auto& path : *paths) {
      reliable = files_.unchanged_since(path, start) && reliable;
    }
  }
  if (accesses.uses_file_time) {
    own.epoch = ObservedReads::no_epoch;
  } else if (accesses.uses_epoch) {
    own.epoch = epoch_;
  }
  return {{store(std::move(own)), store(std::move(installed))}, reliable};
}

ReadsByDigest RecordFinder::reads_of(const cache::Record& record) {
  ReadsByDigest reads;
  const std::lock_guard lock(mutex_);
  for (const auto& digest : record.reads) {
    reads.emplace(digest, checked_.at(digest).reads);
  }
  return reads;
}

} // namespace cupack::compile
