#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "package/trust.hpp"

#include <functional>
#include <set>
#include <string>
#include <string_view>

// A package that lies unpacked in a tree: a build's output or an install prefix. Whatever is
// missing or changed is an Error of kind `untrusted`.
namespace cupack::package {

using Parts = std::set<std::string>;

struct Location {
  base::Path root{};
  std::string name{};
};

/// The names of the packages that have a manifest under `root`, sorted.
base::Strings packages_in(const base::Path& root);

/// `folder` is a tree with one package, or a package's own folder, <root>/share/cupack/<name>.
/// A folder with no package or with several is a usage Error.
Location locate(const base::Path& folder);

/// Reads and authenticates the manifest, which must be for the name of its folder. During an
/// upgrade it gives the old package or the new.
SignedManifest load_manifest(const Location& location, const Trust& trust,
                             Detail detail = Detail::whole);

/// Another build took a package's place while it was being read. That is no sign of tampering.
class Replaced : public base::Error {
public:
  explicit Replaced(const Location& location);
};

/// For when a file does not match `manifest`: throws Replaced if the tree now holds another build.
void check_not_replaced(const base::Path& root, const Manifest& manifest);

/// Calls `read`, which reads the tree's files. An Error from it gives way to Replaced if that is
/// the cause.
template <class Read>
auto unless_replaced(const base::Path& root, const Manifest& manifest, const Read& read) {
  try {
    return read();
  } catch (const base::Error& error) {
    if (error.kind() != base::ErrorKind::interrupted) {
      check_not_replaced(root, manifest);
    }
    throw;
  }
}

/// Calls `read`, which opens a package and reads it, again if the package is Replaced meanwhile.
template <class Read>
auto again_if_replaced(const Read& read) {
  for (int attempts_left = 8;;) {
    try {
      return read();
    } catch (const Replaced&) {
      if (--attempts_left == 0) {
        throw;
      }
    }
  }
}

/// The parts whose files are all present, according to `has`. Refuses a part with only some of
/// them.
Parts whole_parts(const Manifest& manifest, const std::function<bool(const std::string&)>& has);
/// The same for a tree, by the files' names alone. The common part must be there.
/// The files of the `left_out` parts are not looked for.
Parts present_parts(const base::Path& root, const Manifest& manifest, const Parts& left_out = {});

/// Whether that file is there as the manifest describes it.
bool is_intact(const base::Path& root, const std::string& path, const File& file);

/// A listed file's bytes, read once and checked.
std::string read_checked(const base::Path& root, const Manifest& manifest, const std::string& path);
/// The same in pieces, from the file at `place`. They can be trusted only once the call has
/// returned.
void stream_checked(const base::Path& place, const Manifest& manifest, const std::string& path,
                    const std::function<void(std::string_view)>& consume);
/// Checks the contents of every file of those parts, on all cores.
void check_files(const base::Path& root, const Manifest& manifest, const Parts& parts);
/// Refuses a file in the package's own folder that the manifest does not list.
void check_nothing_unlisted(const base::Path& root, const Manifest& manifest);

/// Refuses a tree or prefix in which a split library would not find its device code, because its
/// folder is a link to some other place.
void check_split_reach(const base::Path& root, const Manifest& manifest);

} // namespace cupack::package
