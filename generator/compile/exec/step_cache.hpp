#pragma once

#include "cache/entry.hpp"

#include <memory>

namespace cupack::compile {

/// Where the executor keeps steps' results. Whatever is missing or damaged reads as absent, and
/// failing to store is no error. Thread-safe.
class StepCache {
public:
  enum class Tier { local, remote };

  /// Held until it is destroyed.
  class Lock {
  public:
    virtual ~Lock() = default;
  };

  virtual ~StepCache() = default;

  /// The earlier runs of the step with this key, newest first.
  virtual cache::Entry records(const base::Sha256& key, Tier tier) = 0;
  /// Tells the cache which of them was used.
  virtual void note_hit(const base::Sha256& key, const cache::Record& record, Tier tier) = 0;
  /// The record's blobs must have been added.
  virtual void add(const base::Sha256& key, const cache::Record& record) = 0;

  virtual std::optional<std::string> blob(const base::Sha256& digest) = 0;
  virtual base::Sha256 add_blob(std::string_view bytes) = 0;

  /// Waits while another thread or build holds a lock of that name.
  virtual std::unique_ptr<Lock> lock(const base::Sha256& name) = 0;
};

} // namespace cupack::compile
