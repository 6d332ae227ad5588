#pragma once

#include "base/stamp.hpp"

namespace cupack::compile {

/// What is at a path just now, without opening it.
struct PathState {
  /// Through links, like the next two. 0 if there is nothing, and S_IFLNK for links that go round
  /// in a loop, at which a compiler stops where it would pass over nothing.
  std::uint64_t mode = 0;
  std::uint64_t device = 0;
  base::Stamp stamp{};
  std::string link{}; ///< The target, if the path itself is a link.

  static PathState of(const char* path);
  /// A state that a file cannot leave unnoticed within the same tick of the clock.
  static PathState settled(const char* path);

  bool is_folder() const;
  /// Equal for two states only if every Aspect of the path is the same in both. The names in a
  /// folder count only `with_listing`.
  std::string signature(bool with_listing) const;
};

/// The answers to Aspect::type and Aspect::version.
std::string type_answer(std::uint64_t mode);
std::string version_answer(const base::Stamp& stamp);

} // namespace cupack::compile
