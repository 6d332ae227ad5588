#pragma once

#include "release/index.hpp"
#include "release/secret_key.hpp"
#include "release/source.hpp"

namespace cupack::release {

constexpr int default_level = 9;
constexpr int max_level = 19;

struct PackOptions {
  std::optional<SecretKey> key{}; ///< Without one, a signature that the package has is kept.
  bool split = false;
  bool sbom = false;
  int level = default_level;
};

/// Writes a release's archives, attachments and index into `folder`, durably and at one instant.
/// The package must have all its parts.
Index pack(const Source& source, const base::Path& folder, const PackOptions& options,
           base::Reporter& reporter = base::silent_reporter());

} // namespace cupack::release
