#pragma once

#include "base/files.hpp"

namespace cupack::os {

/// A client of GNU make's jobserver. A process has one slot without asking; each further one needs
/// a token, which must be given back.
class Jobserver {
public:
  /// By MAKEFLAGS. Nothing if it names no jobserver, or make did not pass this process its pipe.
  static std::optional<Jobserver> connect();

  /// Does not wait.
  std::optional<char> try_take() const;
  void give_back(char token) const;

private:
  explicit Jobserver(base::Fd pipe) : pipe_(std::move(pipe)) {}

  base::Fd pipe_;
};

} // namespace cupack::os
