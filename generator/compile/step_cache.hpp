#pragma once

#include "cache/store.hpp"
#include "compile/conditions.hpp"

namespace cupack::compile {

using base::Sha256;

/// The local and the remote cache as one, giving only records whose conditions hold. Thread-safe.
class StepCache {
public:
  /// `remote` may be null.
  StepCache(cache::Store& store, cache::Remote* remote, FileIndex& index, const PathMap& paths,
            std::string epoch)
      : store_(store), remote_(remote), index_(index), paths_(paths), epoch_(std::move(epoch)) {}

  struct Lookup {
    std::optional<cache::Record> record{};
    bool remote = false;
    std::optional<std::string> broken{}; ///< Why the newest record does not hold.
  };

  Lookup find(const Sha256& key, bool ask_remote);
  std::optional<std::string> blob(const Sha256& digest);

  Sha256 add_blob(std::string_view bytes) { return store_.add_blob(bytes); }
  Sha256 add_conditions(Conditions conditions);
  void add(const Sha256& key, const cache::Record& record);
  /// Those of a record that was found or added.
  const Conditions& conditions(const Sha256& digest);

  std::optional<os::FileLock> lock(const Sha256& name) const { return store_.lock(name); }
  const std::string& epoch() const { return epoch_; }
  /// Whether a source uses a time that will be another in the next build.
  bool depends_on_the_clock(const std::optional<std::string>& fixed_epoch) const;

private:
  struct Checked {
    Conditions conditions;
    std::optional<std::string> broken;
  };

  /// Null if the blob is missing.
  const Checked* check(const Sha256& digest);
  void find_in(const cache::Entry& entry, Lookup& lookup);
  void offer(const Sha256& key, const cache::Record& record, bool just_made);

  cache::Store& store_;
  cache::Remote* remote_;
  FileIndex& index_;
  const PathMap& paths_;
  std::string epoch_;

  std::mutex mutex_;
  std::map<Sha256, Checked> checked_;
};

} // namespace cupack::compile
