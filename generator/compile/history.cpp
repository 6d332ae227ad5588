#include "compile/history.hpp"

#include "base/format.hpp"
#include "base/json.hpp"

#include <algorithm>

namespace cupack::compile {

using base::Json;

History::History(const base::Memo& memo, std::string package)
    : memo_(memo), package_(std::move(package)) {
  load(before_);
}

const std::string* History::intern(const std::string& settings) const {
  return &settings_.try_emplace(settings, settings_.size()).first->first;
}

void History::load(std::map<std::string, Row>& rows) const {
  if (const auto note = memo_.recall("history", package_)) {
    const Json json = Json::parse(*note);
    for (const auto& [label, row] : json.at("tasks").members()) {
      const auto& fields = row.items();
      rows.try_emplace(label, Row{fields.at(0).number(), fields.at(1).natural(),
                                  intern(json.at("settings").at(fields.at(2).string()).string())});
    }
  }
}

History::Past History::of(const std::string& label) const {
  const auto row = before_.find(label);
  if (row == before_.end()) {
    return {};
  }
  return {row->second.elapsed_ms, row->second.peak_bytes, *row->second.settings};
}

void History::record(const std::string& label, const Past& past) {
  const Past old = of(label);
  if (past.elapsed_ms > 0 || past.settings != old.settings) {
    const std::lock_guard lock(mutex_);
    changed_[label] = {past.elapsed_ms > 0 ? past.elapsed_ms : old.elapsed_ms,
                       past.peak_bytes > 0 ? past.peak_bytes : old.peak_bytes,
                       intern(past.settings)};
  }
}

void History::save() const {
  if (changed_.empty()) {
    return;
  }
  auto rows = changed_;
  load(rows);
  Json tasks = Json::object();
  Json settings = Json::object();
  for (const auto& [label, row] : rows) {
    const auto id = std::to_string(settings_.at(*row.settings));
    if (settings.find(id) == nullptr) {
      settings.set(id, *row.settings);
    }
    tasks.set(label, Json::array()
                         .push(static_cast<std::uint64_t>(row.elapsed_ms))
                         .push(row.peak_bytes)
                         .push(id));
  }
  memo_.remember(
      "history", package_,
      Json::object({{"tasks", std::move(tasks)}, {"settings", std::move(settings)}}).dump());
}

std::optional<std::string> describe_change(std::string_view before, std::string_view now) {
  if (before == now || before.empty()) {
    return std::nullopt;
  }
  const auto old_lines = base::lines(before);
  const auto new_lines = base::lines(now);
  if (old_lines.front() != new_lines.front()) {
    return "the toolchain changed";
  }
  base::Strings changes;
  const auto list = [&](const auto& these, const auto& others, std::string_view verb) {
    for (const auto line : these) {
      if (std::find(others.begin(), others.end(), line) == others.end()) {
        changes.push_back(fmt::format("{} was {}", base::quote(line), verb));
      }
    }
  };
  list(new_lines, old_lines, "added");
  list(old_lines, new_lines, "removed");
  return changes.empty() ? "the flags changed their order" : base::join(changes, ", ");
}

} // namespace cupack::compile
