#pragma once

#include <cerrno>
#include <exception>
#include <string>
#include <string_view>

namespace cupack::base {

/// The values are the program's exit codes.
enum class ErrorKind { failed = 1, usage = 2, untrusted = 3, interrupted = 130 };

/// The one exception type: a cause, and where there is one, a remedy.
class Error : public std::exception {
public:
  Error(ErrorKind kind, std::string message, std::string hint = {});

  const char* what() const noexcept override { return message_.c_str(); }
  ErrorKind kind() const { return kind_; }
  const std::string& message() const { return message_; }
  const std::string& hint() const { return hint_; }

  /// The same error, reading "context: message".
  Error within(std::string_view context) const;
  /// The same error as another kind, for a caller that knows which exit code fits. An interruption
  /// keeps its kind.
  Error as(ErrorKind kind) const;

private:
  ErrorKind kind_;
  std::string message_;
  std::string hint_;
};

/// The work failed, or a check said no.
Error failure(std::string message, std::string hint = {});
/// The command line or the recipe is wrong.
Error usage_error(std::string message, std::string hint = {});
/// Something is not authentic, or is damaged.
Error untrusted(std::string message, std::string hint = {});
/// "cannot <action> '<subject>': <the system's reason>", with a remedy for the common reasons.
Error system_failure(std::string_view action, std::string_view subject, int code = errno);

} // namespace cupack::base
