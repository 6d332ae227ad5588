#pragma once

#include "compile/inputs/file_view.hpp"

#include <map>
#include <set>

namespace cupack::compile {

/// The files that one run of a step depended on. While all of this still holds, the step would give
/// the same result again.
struct ObservedReads {
  std::map<PortablePath, base::Sha256> read{};
  std::set<PortablePath> absent{};  ///< Looked for in vain.
  std::set<PortablePath> present{}; ///< Tested for, but not read.
  /// The value of SOURCE_DATE_EPOCH, for a source that uses the time.
  std::optional<std::string> epoch{};
  /// Equals no real epoch, so a source that uses __TIMESTAMP__ is always preprocessed.
  static constexpr std::string_view no_epoch = "none";

  std::string encode() const;
  static std::optional<ObservedReads> decode(std::string_view bytes);

  /// The first thing that no longer holds, as in "'x.h' changed".
  std::optional<std::string> first_change(FileView& files, std::string_view current_epoch) const;
};

} // namespace cupack::compile
