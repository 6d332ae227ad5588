#pragma once

#include "archive/index.hpp"
#include "base/reporter.hpp"
#include "remote/store.hpp"

// What publishing and downloading share.
namespace cupack::prefix {

remote::Release release_of(const std::string& name, const std::string& version,
                           const std::optional<std::string>& variant);
remote::Blob blob_of(const archive::Asset& asset);

struct Transfer {
  remote::Blob blob{};
  /// Returns whether anything had to be moved.
  std::function<bool(const remote::Progress&)> run{};
};

/// Runs several at a time and reports progress, with `verb` such as "fetched". Returns how many
/// moved something. After one fails, the others stop.
std::size_t run_transfers(const std::vector<Transfer>& transfers, std::string_view verb,
                          base::Reporter& reporter);

} // namespace cupack::prefix
