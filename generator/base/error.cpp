#include "base/error.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

#include <system_error>

namespace cupack::base {
namespace {

const char* hint_for_errno(int code) {
  switch (code) {
  case ENOSPC:
  case EDQUOT:
    return "free some space on that disk and run the command again";
  case EACCES:
  case EPERM:
  case EROFS:
    return "check its permissions, or choose another place";
  case ENOENT:
  case ENOTDIR:
    return "check the path";
  case EMFILE:
    return "raise the limit with 'ulimit -n', or use fewer jobs";
  default:
    return "";
  }
}

} // namespace

Error::Error(ErrorKind kind, std::string message, std::string hint)
    : kind_(kind), message_(std::move(message)), hint_(std::move(hint)) {}

Error Error::within(std::string_view context) const {
  if (kind_ == ErrorKind::interrupted) {
    return *this;
  }
  return {kind_, fmt::format("{}: {}", context, message_), hint_};
}

Error Error::as(ErrorKind kind) const {
  return {kind_ == ErrorKind::interrupted ? kind_ : kind, message_, hint_};
}

Error failure(std::string message, std::string hint) {
  return {ErrorKind::failed, std::move(message), std::move(hint)};
}

Error usage_error(std::string message, std::string hint) {
  return {ErrorKind::usage, std::move(message), std::move(hint)};
}

Error untrusted(std::string message, std::string hint) {
  return {ErrorKind::untrusted, std::move(message), std::move(hint)};
}

Error system_failure(std::string_view action, std::string_view subject, int code) {
  return failure(fmt::format("cannot {} {}: {}", action, quote(subject),
                             std::generic_category().message(code)),
                 hint_for_errno(code));
}

} // namespace cupack::base
