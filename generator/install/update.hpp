#pragma once

#include "install/transaction.hpp"
#include "package/tree.hpp"

namespace cupack::install {

/// The state of one package after an update.
struct Outcome {
  package::SignedManifest head{};
  package::Parts parts{};
  std::optional<std::string> previous_version{};
  bool changed = true;
};

/// Replaces and removes whole packages in one Transaction. No package may overwrite another's
/// files.
class Update {
public:
  explicit Update(const base::Path& prefix) : transaction_(prefix) {}

  const base::Path& prefix() const { return transaction_.prefix(); }
  /// Where the files of `parts` are to be unpacked. Refuses if the disk has no room for them.
  base::Path staging_for(const package::Manifest& manifest, const package::Parts& parts);

  /// Records that the package will consist of exactly `parts`, whose files must be staged or
  /// already installed.
  Outcome put(const package::SignedManifest& head, const package::Parts& parts);
  /// Returns the manifest of what is removed.
  package::Manifest remove(const std::string& name);
  /// Refuses, with nothing changed, to overwrite a file that the replaced packages do not own.
  void commit();

private:
  void check_unoccupied(const std::string& path, const std::string& package_name) const;

  Transaction transaction_;
  std::set<std::string> old_paths_;               ///< Owned by what is replaced or removed.
  std::map<std::string, std::string> new_owners_; ///< Each new path's package.
};

} // namespace cupack::install
