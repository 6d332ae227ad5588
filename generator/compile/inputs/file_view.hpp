#pragma once

#include "base/hash.hpp"
#include "compile/inputs/portable_path.hpp"

namespace cupack::compile {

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

  /// Nothing unless it is a regular file that can be read.
  virtual std::optional<base::Sha256> digest(const PortablePath& path) = 0;
  virtual bool is_file(const PortablePath& path) = 0;

  virtual Moment now() = 0;
  /// Whether the file has been as this view shows it from `start` until now. If not, nobody knows
  /// which contents a step that began then has read.
  virtual bool unchanged_since(const PortablePath& path, const Moment& start) = 0;
};

} // namespace cupack::compile
