#pragma once

#include "base/files.hpp"
#include "base/reporter.hpp"

namespace cupack::os {

/// What MAKEFLAGS says of jobs.
struct MakeFlags {
  std::string jobserver{};             ///< "fifo:PATH", two descriptors as "3,4", or empty.
  std::optional<std::uint64_t> jobs{}; ///< The N of -jN.

  static MakeFlags parse(std::string_view text);
};

/// A client of GNU make's jobserver. A process has one slot without asking; each further one needs
/// a token, which must be given back. It is not thread-safe.
class Jobserver {
public:
  /// By CARGO_MAKEFLAGS, or else MAKEFLAGS. If no jobserver can be reached, make's -jN still gives
  /// N - 1 tokens, which are then not shared with others. Nothing if there is no limit at all.
  /// `reporter` is warned of a jobserver that is named but cannot be reached.
  static std::optional<Jobserver> connect(base::Reporter& reporter);

  /// Does not wait.
  std::optional<char> try_take();
  void give_back(char token);

private:
  Jobserver(base::Fd pipe, std::uint64_t own_tokens)
      : pipe_(std::move(pipe)), own_tokens_(own_tokens) {}

  base::Fd pipe_;
  std::uint64_t own_tokens_; ///< Used if there is no pipe.
};

} // namespace cupack::os
