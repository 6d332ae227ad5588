#pragma once

#include "base/files.hpp"

namespace cupack::base {

/// Remembers on disk what is slow to find out about this machine. Forgetting is always safe: a
/// note that is missing, damaged or cannot be written is simply not there.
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
