#pragma once

#include <optional>
#include <string>

namespace cupack::compile {

constexpr const char* epoch_variable = "SOURCE_DATE_EPOCH";

/// The one time that __DATE__ and __TIME__ have in every step of a build.
struct Epoch {
  std::string seconds{}; ///< Since 1970.
  bool fixed = false;    ///< Given by SOURCE_DATE_EPOCH, and so the same in the next build.
};

/// `recorded` is that of a build which this one repeats.
Epoch choose_epoch(const std::optional<std::string>& recorded = {});

} // namespace cupack::compile
