#include "cli/options/signing_key.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "package/limits.hpp"

#include <cstdlib>
#include <fcntl.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

namespace cupack::cli {
namespace {

constexpr const char* terminal_path = "/dev/tty";
constexpr const char* key_variable = "CUPACK_SECRET_KEY";

/// Keeps a terminal from showing what is typed.
class NoEcho {
public:
  explicit NoEcho(const base::Fd& terminal) : fd_(terminal.get()) {
    ::tcgetattr(fd_, &before_);
    termios quiet = before_;
    quiet.c_lflag = (quiet.c_lflag & ~ECHO) | ECHONL | ICANON;
    ::tcsetattr(fd_, TCSAFLUSH, &quiet);
  }
  NoEcho(const NoEcho&) = delete;
  NoEcho& operator=(const NoEcho&) = delete;
  ~NoEcho() { ::tcsetattr(fd_, TCSANOW, &before_); }

private:
  int fd_;
  termios before_{};
};

std::string first_line(std::string_view text) {
  return std::string(text.substr(0, text.find_first_of("\r\n")));
}

std::string ask_password() {
  // Set but empty is an answer: minisign lets a key have the empty password.
  if (const char* password = std::getenv("CUPACK_KEY_PASSWORD")) {
    return first_line(password);
  }
  const base::Fd terminal(::open(terminal_path, O_RDWR | O_CLOEXEC));
  if (!terminal || ::isatty(STDIN_FILENO) != 1) {
    throw base::usage_error("it has a password, and there is no terminal to ask on",
                            "set CUPACK_KEY_PASSWORD");
  }
  const NoEcho no_echo(terminal);
  base::write_all(terminal, "Password for the key: ", terminal_path);
  std::array<pollfd, 2> watched{
      {{terminal.get(), POLLIN, 0}, {base::interrupt_descriptor(), POLLIN, 0}}};
  TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), -1));
  base::throw_if_interrupted();
  std::array<char, 4096> line{};
  return first_line(
      {line.data(), base::read_some(terminal, line.data(), line.size(), terminal_path)});
}

} // namespace

Option signing_key_option() {
  return {.name = "--key",
          .value = "FILE",
          .help = "Sign with this minisign secret key; the variable may hold the key itself",
          .takes = Takes::file,
          .variable = key_variable};
}

std::optional<release::SecretKey> signing_key(const Arguments& arguments) {
  const auto value = arguments.value("--key");
  if (!value && std::getenv(key_variable) != nullptr) {
    // That is how a CI system gives a secret that is not configured, or is withheld from a fork.
    throw base::usage_error(
        fmt::format("{} is set, but empty", key_variable),
        "give this job the secret; for an unsigned release, unset the variable");
  }
  if (!value) {
    return std::nullopt;
  }
  const bool is_text = !package::is_safe_to_show(*value);
  try {
    return release::SecretKey::parse(
        is_text ? *value : base::read_file(*value, package::max_minisign_bytes), ask_password);
  } catch (const base::Error& error) {
    throw error
        .within("cannot use the key" +
                (is_text ? ", which names no file and is not shown" : ' ' + base::quote(*value)))
        .as(base::ErrorKind::usage);
  }
}

} // namespace cupack::cli
