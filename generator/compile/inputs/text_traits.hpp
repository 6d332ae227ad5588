#pragma once

#include "base/hash.hpp"
#include "base/text.hpp"

namespace cupack::compile {

/// Which of the macros that no file can stand for a text mentions, in any branch or comment.
struct TimeMacros {
  bool epoch = false;     ///< __DATE__ or __TIME__.
  bool file_time = false; ///< __TIMESTAMP__.

  /// None in a binary file.
  static TimeMacros in(std::string_view text);

  void add(const TimeMacros& other) {
    epoch = epoch || other.epoch;
    file_time = file_time || other.file_time;
  }
};

/// What in a file makes its reader depend on more than the files that it opens. Each is a plain
/// search, so it may see too much, which costs only a miss.
struct TextTraits {
  TimeMacros time_macros{};
  /// It spells out one of this machine's folders, so its reader goes there from every checkout.
  bool names_local_folder = false;
  bool is_script = false;
  /// If it may have "#pragma once": the digest of its text, as a preprocessor compares it.
  std::optional<base::Checksum> read_once_as{};

  static TextTraits of(std::string_view bytes, const base::Strings& local_folders);
};

} // namespace cupack::compile
