#pragma once

#include "release/source.hpp"

// A PACKAGE that is given as a URL: the one that `publish` prints, or that of one archive.
namespace cupack::release {

bool is_address(std::string_view text);

struct Address {
  std::string store{};              ///< As `publish` takes it.
  std::string name{};               ///< A file's name, or in a registry the package's.
  std::optional<std::string> tag{}; ///< In a registry.

  /// For HTTP and registries. Whatever names no release is a usage Error.
  static Address parse(const std::string& url);
};

/// Fetches the index and the manifest now, and other parts when they are read.
Source open_address(const std::string& url, const package::Trust& trust, base::Reporter& reporter,
                    Downloads downloads);

} // namespace cupack::release
