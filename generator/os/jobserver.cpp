#include "os/jobserver.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

#include <cerrno>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cupack::os {
namespace {

std::optional<ino_t> pipe_identity(const std::string& path) {
  struct stat status {};
  const bool is_pipe = ::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
  return is_pipe ? std::optional(status.st_ino) : std::nullopt;
}

/// make writes a backslash before each blank or backslash within a word, and doubles each '$'.
base::Strings make_words(std::string_view text) {
  base::Strings words(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == ' ' || text[at] == '\t') {
      words.emplace_back();
      continue;
    }
    const bool escapes = text[at] == '\\' || text.substr(at, 2) == "$$";
    at += escapes && at + 1 < text.size() ? 1 : 0;
    words.back() += text[at];
  }
  std::erase(words, "");
  return words;
}

base::Fd open_jobserver(const std::string& address) {
  std::string path;
  if (address.starts_with("fifo:")) {
    path = address.substr(5);
  } else if (const auto ends = base::split(address, ","); ends.size() == 2) {
    // Opened anew, so that it can be non-blocking for us alone.
    const std::string descriptors = "/proc/self/fd/";
    path = descriptors + std::string(ends[0]);
    if (pipe_identity(path) != pipe_identity(descriptors + std::string(ends[1]))) {
      return {};
    }
  }
  return base::Fd(pipe_identity(path) ? ::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1);
}

} // namespace

MakeFlags MakeFlags::parse(std::string_view text) {
  MakeFlags flags;
  const auto words = make_words(text);
  // After "--" come variables.
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    const auto value = word->substr(word->find('=') + 1);
    if (word->starts_with("--jobserver-auth=") || word->starts_with("--jobserver-fds=")) {
      flags.jobserver = value;
    } else if (*word == "-j" || *word == "--jobs") {
      flags.jobs = word + 1 != words.end() ? base::parse_unsigned(word[1]) : std::nullopt;
    } else if (word->starts_with("--jobs=")) {
      flags.jobs = base::parse_unsigned(value);
    } else if (word->starts_with("-j")) {
      flags.jobs = base::parse_unsigned(word->substr(2));
    }
  }
  flags.jobs = flags.jobs == 0U ? std::nullopt : flags.jobs;
  return flags;
}

std::optional<Jobserver> Jobserver::connect(base::Reporter& reporter) {
  const std::string name = base::variable("CARGO_MAKEFLAGS") ? "CARGO_MAKEFLAGS" : "MAKEFLAGS";
  const auto flags = MakeFlags::parse(base::variable(name).value_or(""));
  if (auto pipe = open_jobserver(flags.jobserver)) {
    return Jobserver(std::move(pipe), 0);
  }
  if (!flags.jobserver.empty()) {
    reporter.warning(fmt::format(
        "the jobserver {} that {} names cannot be reached, so its job slots are not shared{}",
        base::quote(flags.jobserver), name,
        flags.jobserver.starts_with("fifo:") ? "" : "; in a Makefile, begin the line with '+'"));
  }
  return flags.jobs ? std::optional(Jobserver({}, *flags.jobs - 1)) : std::nullopt;
}

std::optional<char> Jobserver::try_take() {
  char token = '+';
  if (pipe_) {
    return ::read(pipe_.get(), &token, 1) == 1 ? std::optional(token) : std::nullopt;
  }
  if (own_tokens_ == 0) {
    return std::nullopt;
  }
  --own_tokens_;
  return token;
}

void Jobserver::give_back(char token) {
  if (pipe_) {
    TEMP_FAILURE_RETRY(::write(pipe_.get(), &token, 1));
  } else {
    ++own_tokens_;
  }
}

} // namespace cupack::os
