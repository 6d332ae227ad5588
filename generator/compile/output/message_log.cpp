#include "compile/output/message_log.hpp"

namespace cupack::compile {

void Message::show(base::Reporter& reporter) const {
  if (kind == Kind::warning) {
    reporter.warning(text);
  } else {
    reporter.verbatim(text);
  }
}

void MessageLog::note(std::string_view text) {
  const std::lock_guard lock(mutex_);
  if (notes_shown_.emplace(text).second) {
    next_.note(text);
  }
}

void MessageLog::add(Message message) {
  const std::lock_guard lock(mutex_);
  if (shown_.insert(message).second) {
    message.show(next_);
  }
  messages_.push_back(std::move(message));
}

} // namespace cupack::compile
