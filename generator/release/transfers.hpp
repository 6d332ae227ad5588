#pragma once

#include "base/reporter.hpp"
#include "release/index.hpp"
#include "release/store.hpp"

// What publishing and downloading share.
namespace cupack::release {

Release release_of(const std::string& name, const std::string& version,
                   const std::optional<std::string>& variant);
Blob blob_of(const Asset& asset);

struct Transfer {
  Blob blob{};
  /// Returns whether anything had to be moved.
  std::function<bool(const Progress&)> run{};
};

/// Runs several at a time and reports progress, with `verb` such as "fetched". Returns how many
/// moved something. After one fails, the others stop.
std::size_t run_transfers(const std::vector<Transfer>& transfers, std::string_view verb,
                          base::Reporter& reporter);

} // namespace cupack::release
