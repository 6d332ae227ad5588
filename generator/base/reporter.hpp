#pragma once

#include <cstddef>
#include <string_view>

namespace cupack::base {

/// How a layer tells the user something without printing. This base class drops everything.
/// Calls may come from any thread.
class Reporter {
public:
  virtual ~Reporter() = default;

  virtual void note(std::string_view /*message*/) {}
  virtual void warning(std::string_view /*message*/) {}
  /// Another program's output, such as a compiler's diagnostics.
  virtual void verbatim(std::string_view /*text*/) {}
  /// One more of `total` things is done.
  virtual void progress(std::size_t /*done*/, std::size_t /*total*/, std::string_view /*what*/) {}
  /// A line that the next one replaces, such as the bytes downloaded so far. Only a terminal shows
  /// it.
  virtual void status(std::string_view /*line*/) {}
};

} // namespace cupack::base
