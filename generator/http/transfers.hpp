#pragma once

#include "base/reporter.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace cupack::http {

/// Is told the bytes moved so far.
using Progress = std::function<void(std::uint64_t)>;

struct Transfer {
  std::string name{};
  std::uint64_t size = 0; ///< 0 if it is not known.
  /// Returns false if the file was already at its destination.
  std::function<bool(const Progress&)> run{};
};

/// Runs the transfers in parallel and reports progress, with `verb` such as "fetched". Returns how
/// many of them copied a file. After one fails, the others stop.
std::size_t run_transfers(const std::vector<Transfer>& transfers, std::string_view verb,
                          base::Reporter& reporter);

} // namespace cupack::http
