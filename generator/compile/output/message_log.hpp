#pragma once

#include "base/reporter.hpp"

#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace cupack::compile {

/// Something said about the sources, which a build with nothing to do must say again.
struct Message {
  enum class Kind { warning, verbatim };

  Kind kind = Kind::warning;
  std::string text{};

  void show(base::Reporter& reporter) const;
  auto operator<=>(const Message&) const = default;
};

/// Passes each message on once, and keeps those of the build's latest attempt.
class MessageLog : public base::Reporter {
public:
  explicit MessageLog(base::Reporter& next) : next_(next) {}

  void note(std::string_view text) override;
  void warning(std::string_view text) override { add({Message::Kind::warning, std::string(text)}); }
  void verbatim(std::string_view text) override {
    add({Message::Kind::verbatim, std::string(text)});
  }

  void start_attempt() { messages_.clear(); }
  const std::vector<Message>& messages() const { return messages_; }

private:
  void add(Message message);

  base::Reporter& next_;
  std::mutex mutex_;
  std::vector<Message> messages_;
  std::set<Message> shown_;
  std::set<std::string> notes_shown_;
};

} // namespace cupack::compile
