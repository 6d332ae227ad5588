#include "cache/entry.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "package/schema.hpp"
#include <algorithm>

namespace cupack::cache {
namespace {

using base::Json;

constexpr std::size_t checksum_length = 64;

/// Ends an entry's file. It covers the key too, so that an entry under the wrong name reads as
/// damaged.
std::string checksum(const Sha256& key, std::string_view body) {
  return base::Sha256Hasher().update(key.view()).update(body).finish().hex();
}

std::string sharded_path(std::string_view folder, const Sha256& name) {
  const auto hex = name.hex();
  return fmt::format("{}/{}/{}", folder, hex.substr(0, 2), hex);
}

} // namespace

std::vector<Sha256> Record::blobs() const {
  auto all = reads;
  for (const auto& output : outputs) {
    all.push_back(output.second);
  }
  return all;
}

void add_record(Entry& entry, const Record& record) {
  constexpr std::size_t max_records = 16;
  std::erase_if(entry, [&](const Record& old) { return old.reads == record.reads; });
  entry.insert(entry.begin(), record);
  entry.resize(std::min(entry.size(), max_records));
}

std::string write_entry(const Sha256& key, const Entry& entry) {
  Json records = Json::array();
  for (const auto& record : entry) {
    Json conditions = Json::array();
    for (const auto& condition : record.reads) {
      conditions.push(condition.hex());
    }
    records.push(Json::object({{"conditions", std::move(conditions)},
                               {"outputs", package::write_digests(record.outputs)},
                               {"digests", package::write_digests(record.digests)},
                               {"diagnostics", record.diagnostics}}));
  }
  const auto body = records.dump();
  return body + checksum(key, body);
}

std::optional<Entry> read_entry(const Sha256& key, std::string_view text) {
  const auto body = text.substr(0, text.size() - std::min(text.size(), checksum_length));
  if (text.substr(body.size()) != checksum(key, body)) {
    return std::nullopt;
  }
  try {
    Entry entry;
    const Json records = Json::parse(body);
    for (const auto& json : records.items()) {
      auto& record = entry.emplace_back();
      for (const auto& condition : json.at("conditions").items()) {
        record.reads.push_back(package::read_digest(condition));
      }
      record.outputs = package::read_digests(json.at("outputs"));
      record.digests = package::read_digests(json.at("digests"));
      record.diagnostics = json.at("diagnostics").string();
    }
    return entry;
  } catch (const base::Error&) {
    return std::nullopt;
  }
}

std::string entry_path(const Sha256& key) { return sharded_path(entries_folder, key); }

std::string blob_path(const Sha256& digest) { return sharded_path(blobs_folder, digest); }

} // namespace cupack::cache
