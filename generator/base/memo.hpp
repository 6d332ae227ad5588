#pragma once

#include "base/files.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace cupack::base {

/// A cache on disk of facts about this machine that are slow to find out. It never fails: a note
/// that is missing, damaged or could not be written is a miss.
class Memo {
public:
  /// With an empty path, nothing is remembered.
  explicit Memo(Path folder) : folder_(std::move(folder)) {}

  std::optional<std::string> recall(std::string_view topic, std::string_view key) const;
  void remember(std::string_view topic, std::string_view key, std::string_view note) const;

private:
  Path path_of(std::string_view topic, std::string_view key) const;

  Path folder_;
};

} // namespace cupack::base
