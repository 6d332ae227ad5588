#pragma once

#include "install/transaction.hpp"
#include "package/tree.hpp"

namespace cupack::install {

/// How a package stands after an update.
struct Outcome {
  package::SignedManifest head{};
  package::Parts parts{};
  std::optional<std::string> previous_version{};
  bool changed = true;
};

/// Replaces and removes whole packages in one Transaction, and keeps each to the files it owns.
class Update {
public:
  explicit Update(const base::Path& prefix) : transaction_(prefix) {}

  const base::Path& prefix() const { return transaction_.prefix(); }
  /// Where the files of `parts` are to be unpacked. Refuses if the disk has no room for them.
  base::Path staging_for(const package::Manifest& manifest, const package::Parts& parts);

  /// The package is to consist of just `parts`, whose files are staged or already in place.
  Outcome put(const package::SignedManifest& head, const package::Parts& parts);
  /// Returns the manifest of what is removed.
  package::Manifest remove(const std::string& name);
  /// Refuses, with nothing changed, to overwrite a file that the replaced packages do not own.
  void commit();

private:
  void check_free(const std::string& path, const std::string& claimant) const;

  Transaction transaction_;
  std::set<std::string> released_;             ///< Owned by the packages as they were.
  std::map<std::string, std::string> claimed_; ///< By the packages as they will be, and by which.
};

} // namespace cupack::install
