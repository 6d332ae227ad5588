#include "compile/modules/history.hpp"

#include "base/format.hpp"
#include "base/json.hpp"

#include <algorithm>

namespace cupack::compile {

using base::Json;

History::History(const base::Memo& memo, std::string package)
    : memo_(memo), package_(std::move(package)) {
  load(before_);
}

const base::Strings* History::intern(const base::Strings& settings) const {
  return &settings_.try_emplace(settings, settings_.size()).first->first;
}

void History::load(std::map<std::string, StoredEntry>& rows) const {
  if (const auto note = memo_.recall("jobs", package_)) {
    const Json json = Json::parse(*note);
    for (const auto& [label, row] : json.at("jobs").members()) {
      const auto& fields = row.items();
      auto settings = json.at("settings").at(fields.at(2).string()).strings();
      std::transform(settings.begin(), settings.end(), settings.begin(), base::unescape_non_utf8);
      rows.try_emplace(
          base::unescape_non_utf8(label),
          StoredEntry{fields.at(0).number(), fields.at(1).natural(), intern(settings)});
    }
  }
}

History::Entry History::of(const std::string& label) const {
  const auto row = before_.find(label);
  if (row == before_.end()) {
    return {};
  }
  return {row->second.elapsed_ms, row->second.peak_bytes, *row->second.settings};
}

void History::record(const std::string& label, const Entry& entry) {
  const Entry old = of(label);
  if (entry.elapsed_ms > 0 || entry.settings != old.settings) {
    const std::lock_guard lock(mutex_);
    changed_[label] = {entry.elapsed_ms > 0 ? entry.elapsed_ms : old.elapsed_ms,
                       entry.peak_bytes > 0 ? entry.peak_bytes : old.peak_bytes,
                       intern(entry.settings)};
  }
}

void History::save() const {
  if (changed_.empty()) {
    return;
  }
  auto rows = changed_;
  load(rows);
  Json jobs = Json::object();
  Json settings = Json::object();
  for (const auto& [label, row] : rows) {
    const auto id = std::to_string(settings_.at(*row.settings));
    if (settings.find(id) == nullptr) {
      auto words = *row.settings;
      std::transform(words.begin(), words.end(), words.begin(), base::escape_non_utf8);
      settings.set(id, words);
    }
    jobs.set(base::escape_non_utf8(label), Json::array()
                                               .push(static_cast<std::uint64_t>(row.elapsed_ms))
                                               .push(row.peak_bytes)
                                               .push(id));
  }
  memo_.remember(
      "jobs", package_,
      Json::object({{"jobs", std::move(jobs)}, {"settings", std::move(settings)}}).dump());
}

} // namespace cupack::compile
