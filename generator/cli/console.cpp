#include "cli/console.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace cupack::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

/// Waits while the stream is full, even if another program has made it non-blocking.
bool put(int stream, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(stream, text.data(), text.size()));
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd watch{stream, POLLOUT, 0};
      ::poll(&watch, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

std::string as_lines(std::string_view text) {
  return fmt::format("{}{}", text, text.empty() || text.ends_with('\n') ? "" : "\n");
}

} // namespace

Console::Console()
    : terminal_(::isatty(STDERR_FILENO) == 1 && base::variable("TERM").value_or("dumb") != "dumb") {
}

Console::~Console() { clear_status(); }

void Console::clear_status() {
  if (std::exchange(status_shown_, false)) {
    put(STDERR_FILENO, erase_line);
  }
}

void Console::print(std::string_view text) {
  const std::lock_guard lock(mutex_);
  clear_status();
  // A reader such as head may leave early.
  if (!put(STDOUT_FILENO, as_lines(text)) && errno != EPIPE) {
    throw base::system_failure("write to", "standard output");
  }
}

void Console::print_json(const base::Json& result) { print(result.dump()); }

void Console::verbatim(std::string_view text) {
  const std::lock_guard lock(mutex_);
  clear_status();
  put(STDERR_FILENO, as_lines(text));
}

void Console::tell(std::string_view message) { verbatim(message); }

void Console::note(std::string_view message) { tell(fmt::format("cupack: note: {}", message)); }

void Console::warning(std::string_view message) {
  tell(fmt::format("cupack: warning: {}", message));
}

void Console::error(const base::Error& error) {
  tell(fmt::format("cupack: error: {}{}{}", error.message(),
                   error.hint().empty() ? "" : "\n  hint: ", error.hint()));
}

void Console::progress(std::size_t done, std::size_t total, std::string_view what) {
  const auto line = fmt::format("[{}/{}] {}", done, total, what);
  if (terminal_) {
    status(line);
  } else {
    tell(line);
  }
}

void Console::status(std::string_view line) {
  if (!terminal_) {
    return;
  }
  winsize size{};
  const bool known = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1;
  const std::lock_guard lock(mutex_);
  put(STDERR_FILENO, fmt::format("{}{}", erase_line, line.substr(0, known ? size.ws_col - 1 : 79)));
  status_shown_ = true;
}

} // namespace cupack::cli
