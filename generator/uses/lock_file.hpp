#pragma once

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

/// cupack.lock, by package name. It does not say where packages come from, so any mirror will do.
using LockFile = std::map<std::string, PinnedPackage>;

std::string write_lock_file(const LockFile& lock);
/// Whatever is wrong is a usage Error.
LockFile read_lock_file(std::string_view text);
/// The one in `folder`, if there is one.
std::optional<LockFile> load_lock_file(const base::Path& folder);

} // namespace cupack::uses
