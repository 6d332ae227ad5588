#pragma once

#include "package/tree.hpp"

// What is installed in a prefix, read from the manifests and the files themselves.
namespace cupack::install {

/// What an earlier install left, which may have been damaged since.
struct Installed {
  package::Manifest manifest{};
  std::string text{};
  std::optional<std::string> signature{};
  bool same_build = false; ///< As the package that is to replace it.
};

/// Nothing if no such package is there. A manifest that cannot be used is an Error of kind
/// `untrusted`, unless `incoming` proves to be the same build and so can stand in for it.
std::optional<Installed> find_installed(const base::Path& prefix, const std::string& name,
                                        const package::SignedManifest* incoming = nullptr);

/// Those of `parts` whose files are all intact.
package::Parts intact_parts(const base::Path& prefix, const package::Manifest& manifest,
                            package::Parts parts);

} // namespace cupack::install
