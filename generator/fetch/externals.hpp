#pragma once

#include "fetch/downloader.hpp"
#include "fetch/pins.hpp"
#include "fetch/unpacked.hpp"
#include "recipe/outside.hpp"

// For externals of which is_fetched() holds.
namespace cupack::fetch {

/// `old` if that still is the external's pin. Else the pin that the recipe itself gives, if it
/// does: a digest or a commit.
std::optional<ExternalPin> known_pin(const recipe::External& external, const ExternalPin* old);
/// Asks the index where it must.
ExternalPin pin_external(const recipe::External& external, Downloader& downloader);

/// Returns its folder, which is fetched unless it is there. `root` is the recipe's folder.
base::Path provide_external(const std::string& name, const recipe::External& external,
                            const ExternalPin& pin, const base::Path& root, Recheck recheck,
                            Downloader& downloader);

} // namespace cupack::fetch
