#include "install/host_abi.hpp"

#include "base/format.hpp"
#include "package/version_order.hpp"

#include <array>
#include <sys/utsname.h>
#include <unistd.h>

namespace cupack::install {
namespace {

/// Nothing under another C library.
std::optional<std::string> glibc_version() {
  std::array<char, 64> text{};
  ::confstr(_CS_GNU_LIBC_VERSION, text.data(), text.size());
  const auto words = base::split(text.data(), " ");
  return words.size() == 2 ? std::optional(std::string(words[1])) : std::nullopt;
}

} // namespace

std::optional<std::string> host_mismatch(const package::Host& host) {
  utsname machine{};
  ::uname(&machine);
  if (host.arch != machine.machine) {
    return fmt::format("its libraries are for {}, and this machine is {}",
                       base::printable(host.arch), machine.machine);
  }
  const auto glibc = glibc_version();
  if (host.libc != "unknown" && (host.libc == "glibc") != glibc.has_value()) {
    return fmt::format("its libraries are for {}, and this machine has another C library",
                       base::printable(host.libc));
  }
  if (glibc && host.glibc && package::is_older(*glibc, *host.glibc)) {
    return fmt::format("its libraries need glibc {}, and this machine has {}",
                       base::printable(*host.glibc), *glibc);
  }
  return std::nullopt;
}

} // namespace cupack::install
