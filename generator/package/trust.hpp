#pragma once

#include "base/hash.hpp"
#include "package/manifest.hpp"
#include "package/minisign.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The chain of trust: a key verifies the signature, the signature the manifest, and the manifest
// the files. Nothing here reads the disk. Every refusal is an Error of kind `untrusted`.
namespace cupack::package {

/// Whose packages to accept. With `allow_unsigned` and no keys, a signature is ignored. With keys,
/// a signature that is present must be by one of them, even if unsigned packages are allowed.
struct Trust {
  std::vector<PublicKey> keys{};
  bool allow_unsigned = false;
  /// The remedy for a signature by another key.
  std::string other_signer_hint = "get that public key from the publisher, by a way that you trust";

  /// For commands that only look at a package. Damage is still refused.
  static Trust anyone() { return {{}, true}; }
};

/// A manifest that has passed authenticate(), with the bytes that it came from.
struct SignedManifest {
  std::string text{};
  std::optional<std::string> signature{}; ///< The .minisig file, checked or not.
  std::optional<PublicKey> signer{};      ///< Set only if the signature was checked.
  Manifest manifest{};

  base::Sha256 digest() const { return base::Sha256::of(text); }
};

/// The key that signed `text`, or nothing for an allowed unsigned package.
std::optional<PublicKey> check_signature(std::string_view text,
                                         const std::optional<std::string>& signature,
                                         const Trust& trust);

/// Checks the signature, and only then parses. Refuses a manifest that breaks a limit or lists a
/// file outside the package's own places.
SignedManifest authenticate(std::string text, std::optional<std::string> signature,
                            const Trust& trust, Detail detail = Detail::whole);

/// The package that was asked for. A valid signature does not rule out another package by the same
/// signer.
struct Expected {
  std::optional<std::string> name{};
  std::optional<std::string> version{};
  std::optional<std::string> variant{}; ///< "" asks for a build with no variant.
  std::optional<std::uint64_t> abi{};
};

void check_identity(const Manifest& manifest, const Expected& expected);

/// `path` must be listed in the manifest.
void check_contents(const Manifest& manifest, const std::string& path, std::string_view bytes);
void check_size(const std::string& path, const File& listed, std::uint64_t size);
void check_digest(const std::string& path, const File& listed, const base::Sha256& digest);

} // namespace cupack::package
