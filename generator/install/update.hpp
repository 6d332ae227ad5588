#pragma once

#include "tree/ownership.hpp"
#include "tree/transaction.hpp"

namespace cupack::install {

/// The state of one package after an update.
struct Outcome {
  package::SignedManifest head{};
  package::Parts parts{};
  std::optional<std::string> previous_version{};
  bool changed = true;
};

/// Whether to write the records in tree/record.hpp. Files that are staged for another package
/// manager get none, since each of its packages would have one at the same path.
enum class Records { keep, omit };

/// Replaces and removes whole packages in one Transaction. No package may overwrite another's
/// files.
class Update {
public:
  Update(const base::Path& prefix, base::Reporter& reporter, Records records = Records::keep)
      : transaction_(prefix, reporter, {.is_prefix = true}), reporter_(reporter),
        records_(records) {}

  const base::Path& prefix() const { return transaction_.root(); }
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
  struct NewFile {
    std::string path;
    std::string package_name;
  };

  /// Returns the package's files. Those that it has to itself may now be replaced or removed.
  tree::OwnedFiles give_up(const package::Manifest& manifest, const std::string& manifest_text);
  /// Lets the staged file replace a doubtful one, whose bytes are kept under another name.
  void set_aside(const std::string& path, const std::string& package_name);
  /// Stages a package's record, or if the package is otherwise unchanged, puts it off.
  void put_record(const std::string& name, const std::string& text, bool changed);
  void write_late_records() const;
  void claim(const std::string& path, const std::string& package_name);
  /// Stages a file that no archive holds, unless it is there already. Returns whether it did.
  bool put_text(const std::string& path, const std::string& text);
  /// The manifest, its signature and any corrected .pc file, by path.
  std::map<std::string, std::string> unlisted_files(const package::SignedManifest& head,
                                                    const package::Parts& parts) const;
  void check_unoccupied(const NewFile& file, const std::set<std::string>& removed) const;

  tree::Transaction transaction_;
  base::Reporter& reporter_;
  Records records_;
  // Both are by place_of().
  std::map<base::Path, std::string> old_files_; ///< Owned by what is replaced or removed.
  std::map<base::Path, NewFile> new_files_;
  std::map<base::Path, std::string> doubtful_; ///< By place, the package that may have owned it.
  std::map<std::string, std::string> late_records_; ///< By path.
  base::Strings warnings_;                          ///< For after the commit.
};

} // namespace cupack::install
