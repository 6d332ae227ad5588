#pragma once

#include "base/hash.hpp"

#include <map>

// The cache's two kinds of file, the same in a local folder, a shared one and on a server. A blob
// is named by its SHA-256. An entry is named by a step's key, and holds that step's records.
namespace cupack::cache {

using base::Sha256;

/// One run of a step.
struct Record {
  /// Blobs that list the files that the step read, and those that it looked for and did not find.
  /// The record is valid only while all of that is still true.
  std::vector<Sha256> reads{};
  std::map<std::string, Sha256> outputs{}; ///< Kept as blobs.
  std::map<std::string, Sha256> digests{}; ///< Of outputs too cheap to be worth storing.
  std::string diagnostics{};

  std::vector<Sha256> blobs() const;
  bool operator==(const Record&) const = default;
};

/// The records of one key, newest first.
using Entry = std::vector<Record>;

/// Puts `record` first, replacing any with the same reads. The newest 16 are kept.
void add_record(Entry& entry, const Record& record);

std::string write_entry(const Sha256& key, const Entry& entry);
/// Nothing if it is damaged, or was written for another key.
std::optional<Entry> read_entry(const Sha256& key, std::string_view text);

constexpr std::string_view entries_folder = "v1/steps";
constexpr std::string_view blobs_folder = "v1/blobs";
std::string entry_path(const Sha256& key);
std::string blob_path(const Sha256& digest);

} // namespace cupack::cache
