#include "os/jobserver.hpp"

#include "base/environment.hpp"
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

} // namespace

std::optional<Jobserver> Jobserver::connect() {
  const auto flags = base::variable("MAKEFLAGS").value_or("");
  std::string address;
  for (const auto word : base::split(flags, " ")) {
    if (word.starts_with("--jobserver-auth=") || word.starts_with("--jobserver-fds=")) {
      address = word.substr(word.find('=') + 1);
    }
  }
  std::string path;
  if (address.starts_with("fifo:")) {
    path = address.substr(5);
  } else if (const auto ends = base::split(address, ","); ends.size() == 2) {
    // Opened anew, so that it can be non-blocking for us alone.
    const std::string descriptors = "/proc/self/fd/";
    path = descriptors + std::string(ends[0]);
    if (pipe_identity(path) != pipe_identity(descriptors + std::string(ends[1]))) {
      return std::nullopt;
    }
  }
  base::Fd pipe(pipe_identity(path) ? ::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1);
  return pipe ? std::optional(Jobserver(std::move(pipe))) : std::nullopt;
}

std::optional<char> Jobserver::try_take() const {
  char token = 0;
  return ::read(pipe_.get(), &token, 1) == 1 ? std::optional(token) : std::nullopt;
}

void Jobserver::give_back(char token) const { TEMP_FAILURE_RETRY(::write(pipe_.get(), &token, 1)); }

} // namespace cupack::os
