#pragma once

#include "base/files.hpp"
#include "base/reporter.hpp"
#include "package/manifest.hpp"

#include <map>
#include <optional>
#include <string>

// Where wheels put a package's files.
namespace cupack::release {

std::string last_component(const std::string& path);
/// `path` relative to `folder`, if it lies there.
std::optional<std::string> below(const std::string& folder, const std::string& path);

/// Of a listed file in the base wheel, relative to the folder that Python imports.
std::string place_in_base(const package::Manifest& manifest, const std::string& path);

/// Where each listed file lies, by its path in the manifest.
using FilePlaces = std::map<std::string, base::Path>;

/// The files that wheels have installed in `folder` and beside it; nothing if no wheel made that
/// folder. A target's wheel is upgraded apart from the base, so one that does not match the
/// manifest is left out with a warning.
std::optional<FilePlaces> find_installed_files(const base::Path& folder,
                                               const package::Manifest& manifest,
                                               base::Reporter& reporter);

} // namespace cupack::release
