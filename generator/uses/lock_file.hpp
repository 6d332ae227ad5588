#pragma once

#include "base/error.hpp"
#include "fetch/pins.hpp"
#include "package/minisign.hpp"

#include <map>

namespace cupack::uses {

constexpr std::string_view lock_file_name = "cupack.lock";

/// One variant of a package, as it was when it was pinned.
struct Pin {
  std::optional<std::string> variant{};
  base::Sha256 manifest{};
  std::optional<package::PublicKey> signer{};
};

struct PinnedPackage {
  std::string version{};
  std::vector<Pin> pins{}; ///< Sorted by variant.

  const Pin* find(const std::optional<std::string>& variant) const;
};

/// By name.
using PinnedPackages = std::map<std::string, PinnedPackage>;

/// cupack.lock. It does not say where anything comes from, so any mirror will do.
struct LockFile {
  PinnedPackages packages{};
  std::optional<fetch::ToolkitPin> toolkit{};
  std::map<std::string, fetch::ExternalPin> externals{};
};

std::string write_lock_file(const LockFile& lock);
/// Whatever is wrong is a usage Error.
LockFile read_lock_file(std::string_view text);
/// The one in `folder`, if there is one.
std::optional<LockFile> load_lock_file(const base::Path& folder);
LockFile require_lock_file(const base::Path& folder);
/// The Error for a lock that does not match the recipe.
base::Error out_of_date(std::string_view why);

} // namespace cupack::uses
