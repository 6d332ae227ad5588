#pragma once

#include "base/error.hpp"
#include "support/fixtures.hpp"

#include <arpa/inet.h>
#include <thread>
#include <unistd.h>

namespace cupack::test {

/// `status` may be followed by header lines.
inline std::string reply(const std::string& status, const std::string& body = "") {
  return "HTTP/1.1 " + status +
         "\r\nConnection: close\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" +
         body;
}

/// Answers one request with each of `replies`, on a free loopback port.
class ScriptedServer {
public:
  explicit ScriptedServer(base::Strings replies) : replies_(std::move(replies)) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(socket_.get(), generic, size) != 0 || ::listen(socket_.get(), 4) != 0 ||
        ::getsockname(socket_.get(), generic, &size) != 0) {
      throw base::system_failure("listen on", "127.0.0.1");
    }
    url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    thread_ = std::thread([this] { serve(); });
  }

  ~ScriptedServer() { stop(); }

  /// Returns the header of each request that came.
  const base::Strings& stop() {
    ::shutdown(socket_.get(), SHUT_RDWR);
    if (thread_.joinable()) {
      thread_.join();
    }
    return requests_;
  }

  std::string url;

private:
  void serve() {
    for (const auto& text : replies_) {
      const base::Fd peer(::accept(socket_.get(), nullptr, nullptr));
      if (!peer) {
        return;
      }
      auto& request = requests_.emplace_back();
      for (char c = 0; !request.ends_with("\r\n\r\n") && ::read(peer.get(), &c, 1) == 1;) {
        request += c;
      }
      ::send(peer.get(), text.data(), text.size(), MSG_NOSIGNAL);
    }
    ::shutdown(socket_.get(), SHUT_RDWR);
  }

  ScopedVariable no_proxy_{"no_proxy", "*"};
  base::Fd socket_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  base::Strings replies_;
  base::Strings requests_;
  std::thread thread_;
};

} // namespace cupack::test
