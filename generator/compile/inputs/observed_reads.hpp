#pragma once

#include "compile/inputs/file_view.hpp"

#include <vector>

namespace cupack::compile {

/// One thing that a step found out about one path.
struct Fact {
  PortablePath path;
  Aspect aspect = Aspect::type;
  std::string answer{};
  /// The tool's own dependency list names the file. Only those go into inputs.lock, which so is the
  /// same whether the tool was observed or not.
  bool listed = false;
};

/// What one run of a step depended on. While all of this still holds, the step would give the same
/// result again.
struct ObservedReads {
  std::vector<Fact> facts{};
  /// The value of SOURCE_DATE_EPOCH, for a source that uses the time.
  std::optional<std::string> epoch{};
  /// False if the facts are only those of the tool's dependency list.
  bool observed = true;
  /// False if the step must run again however the files are. Such a list is never stored.
  bool reusable = true;

  /// Replaces the answers about identity and twins by numbers, equal for equal answers, so that
  /// they can be compared with another machine's.
  void number_local_answers();

  /// Of the listed files, which are the same wherever and however the step ran.
  base::Sha256 digest_of_listed() const;

  std::string encode() const;
  static std::optional<ObservedReads> decode(std::string_view bytes);

  /// The first thing that no longer holds, as in "'x.h' changed".
  std::optional<std::string> first_change(FileView& files, std::string_view current_epoch) const;
};

} // namespace cupack::compile
