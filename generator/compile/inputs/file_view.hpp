#pragma once

#include "base/hash.hpp"
#include "compile/inputs/portable_path.hpp"

namespace cupack::compile {

/// A question about a path. The answers are text, which is empty where there is nothing to tell.
/// The values are stored in the cache.
enum class Aspect : char {
  type = 'T',       ///< "file", "folder" or "other".
  contents = 'C',   ///< The SHA-256 of a file that can be read.
  executable = 'X', ///< "yes" for a file that can be run.
  real_path = 'P',  ///< Where it is without links, as a portable path, if that is elsewhere.
  link = 'L',       ///< A link's target.
  listing = 'D',    ///< A digest of the names in a folder.
  modified = 'M',   ///< A file's time.
  program = 'G',    ///< The contents of the program that the tools' PATH gives for this bare name.
  /// These two are asked of the recipe's folder, and tie a record to one checkout or one shell.
  places = 'O',      ///< Where the recipe, the externals and the tools are.
  environment = 'E', ///< A digest of all variables.
  /// The answers to these two mean something only on this machine; what counts is which paths give
  /// the same one.
  identity = 'I', ///< The same for two paths of one file or folder.
  twin = 'W',     ///< The same for equal files that GCC's "#pragma once" takes for one, by time.
  /// Differs whenever a file was replaced or written. For this machine alone, and never stored.
  version = 'V',
};

inline bool is_local(Aspect aspect) { return aspect == Aspect::identity || aspect == Aspect::twin; }

/// Whether the path stands for a file, whose state decides the answer.
inline bool concerns_a_file(Aspect aspect) {
  return aspect != Aspect::program && aspect != Aspect::places && aspect != Aspect::environment;
}

/// The input files, as the cache needs to see them. Until a build starts over, a question about a
/// file always gets the same answer. Thread-safe.
class FileView {
public:
  /// A point in the build, such as the start of a step.
  struct Moment {
    std::uint64_t order = 0; ///< Counts the files examined so far.
    std::int64_t clock_ns = 0;
  };

  virtual ~FileView() = default;

  virtual std::string examine(const PortablePath& path, Aspect aspect) = 0;

  virtual Moment now() = 0;
  /// Whether the file has been as this view shows it from `start` until now. If not, nobody knows
  /// which contents a step that began then has read.
  virtual bool unchanged_since(const PortablePath& path, const Moment& start) = 0;
  /// A step found something else at this path than the view shows.
  virtual void note_change(const PortablePath& path) = 0;

  /// Nothing unless it is a regular file that can be read.
  std::optional<base::Sha256> digest(const PortablePath& path) {
    return base::Sha256::parse(examine(path, Aspect::contents));
  }
};

} // namespace cupack::compile
