#pragma once

#include "base/reporter.hpp"
#include "release/index.hpp"
#include "release/store.hpp"

// What publishing and downloading share.
namespace cupack::release {

ReleaseId release_id(const std::string& name, const std::string& version,
                     const std::optional<std::string>& variant);
Blob blob_of(const Asset& asset);
/// `text`, unless it is the index of another version than `release` names. For a file that was
/// found under the name that GitHub would give it, which may be that version's own.
std::optional<std::string> if_index_of(const ReleaseId& release, std::optional<std::string> text);

struct Transfer {
  Blob blob{};
  /// Returns false if the file was already at its destination.
  std::function<bool(const Progress&)> run{};
};

/// Runs the transfers in parallel and reports progress, with `verb` such as "fetched". Returns how
/// many of them copied a file. After one fails, the others stop.
std::size_t run_transfers(const std::vector<Transfer>& transfers, std::string_view verb,
                          base::Reporter& reporter);

} // namespace cupack::release
