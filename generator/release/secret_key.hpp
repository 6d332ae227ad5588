#pragma once

#include "base/silent_reporter.hpp"
#include "package/minisign.hpp"

namespace cupack::release {

/// A minisign secret key.
class SecretKey {
public:
  /// Called only for a key that has a password.
  using AskPassword = std::function<std::string()>;

  static SecretKey generate();
  /// The contents of a key file. Whatever is wrong, a password too, is a usage Error that shows
  /// nothing of the key.
  static SecretKey parse(std::string_view text, const AskPassword& ask_password);

  SecretKey(const SecretKey&) = default;
  ~SecretKey();

  const package::PublicKey& public_key() const { return public_; }
  /// `prehash` is from package::Prehash. Equal arguments give equal signatures.
  package::Signature sign(std::string_view prehash, const std::string& trusted_comment) const;
  /// Writes both files to the disk, with no password. Refuses if either exists.
  void save(const base::Path& secret_file, const base::Path& public_file,
            base::Reporter& reporter = base::silent_reporter()) const;

private:
  SecretKey(std::string_view id, std::string_view seed);

  std::array<char, 32> seed_{};
  package::PublicKey public_;
};

} // namespace cupack::release
