#pragma once

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/reporter.hpp"
#include "base/text.hpp"

#include <deque>
#include <set>

namespace cupack::compile {

/// One package's files in a folder that it shares with a build system. A hidden record there says
/// what was written, so that nothing else is removed, or replaced unnoticed. Files are written
/// under temporary names first, so that a folder which cannot take them fails the build before the
/// tree has changed.
class FlatFolder {
public:
  /// Files' names, each with contents that cupack gave it.
  using Record = std::set<std::pair<std::string, base::Sha256>>;
  /// Passes over lines that are damaged, or name a file elsewhere.
  static Record parse_record(std::string_view text);

  /// `named` are the only files to write, whatever is in their place; empty means all. `unrecorded`
  /// says what is cupack's if there is no record, as cupack 1.0 kept none.
  FlatFolder(base::Path folder, std::string_view package, base::Strings named,
             const std::function<Record()>& unrecorded, base::Reporter& reporter);

  /// Notes that the package has such a file, and says whether it is to be written.
  bool offer(const std::string& name);
  /// Whether a file of that name is there which cupack never wrote, and is not told to replace.
  bool is_taken(const std::string& name);
  /// Offers the file, and writes it if it is wanted. Another's file in its place gets a warning.
  void add(const std::string& name, std::string_view bytes, unsigned mode = 0666);
  /// A usage Error if a named file was not offered.
  void check_named() const;

  /// Replaces the files that differ, and removes those that the package no longer has. Returns the
  /// paths of all that it looks after.
  std::vector<base::Path> commit();

private:
  /// Whether a file with these bytes may be replaced without a word.
  bool is_expected(const std::string& name, std::string_view bytes) const;

  base::Path folder_;
  base::Path record_path_;
  base::Strings named_;
  Record before_;
  base::Reporter& reporter_;
  Record now_;
  std::set<std::string> offered_;
  std::set<std::string> watched_;
  std::deque<base::AtomicFile> changed_;
};

} // namespace cupack::compile
