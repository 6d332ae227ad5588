#pragma once

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/reporter.hpp"

#include <mutex>

namespace cupack::cli {

/// Results go to stdout; progress and messages to stderr, where a terminal gets one status line
/// that is rewritten in place and anything else gets plain lines.
class Console : public base::Reporter {
public:
  Console();
  ~Console() override;

  /// A result. A closing newline is added if it lacks one.
  void print(std::string_view text);
  void print_json(const base::Json& result);
  /// A line on stderr with no label, such as a summary or the next command to run.
  void tell(std::string_view message);
  void error(const base::Error& error);

  void note(std::string_view message) override;
  void warning(std::string_view message) override;
  void verbatim(std::string_view text) override;
  void progress(std::size_t done, std::size_t total, std::string_view what) override;
  void status(std::string_view line) override;

private:
  void clear_status();

  std::mutex mutex_;
  bool terminal_;
  bool status_shown_ = false;
};

} // namespace cupack::cli
