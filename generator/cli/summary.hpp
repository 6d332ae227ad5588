#pragma once

#include "install/update.hpp"

// How the shipping commands report a package.
namespace cupack::cli {

std::string list_parts(const package::Parts& parts);
/// A path as a word of a command to copy into a shell.
std::string shell_word(const base::Path& path);

/// Identity, signer, and which parts are there.
base::Json package_json(const package::SignedManifest& head, const package::Parts& parts);

base::Json inventory_json(const base::Path& prefix, const std::vector<install::Outcome>& outcomes);
std::string outcome_line(const install::Outcome& outcome);

} // namespace cupack::cli
