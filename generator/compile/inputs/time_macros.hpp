#pragma once

#include <string_view>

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

} // namespace cupack::compile
