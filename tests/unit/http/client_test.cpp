#include "http/client.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"

#include <arpa/inet.h>
#include <thread>
#include <unistd.h>

namespace cupack::http {
namespace {

using test::refuses;
constexpr auto failed = base::ErrorKind::failed;

/// `status` may be followed by header lines.
std::string reply(const std::string& status, const std::string& body = "") {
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

  test::ScopedVariable no_proxy_{"no_proxy", "*"};
  base::Fd socket_{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  base::Strings replies_;
  base::Strings requests_;
  std::thread thread_;
};

TEST(Client, ReturnsStatusHeadersAndBody) {
  ScriptedServer server({reply("200 OK\r\nETag: abc", "body")});
  const Response response = HttpClient().send({.url = server.url + "/file"});
  EXPECT_EQ(response.status, 200);
  EXPECT_EQ(response.header("etag"), "abc");
  EXPECT_EQ(response.body, "body");
  EXPECT_TRUE(server.stop().at(0).starts_with("GET /file HTTP/1.1\r\n"));
}

TEST(Client, SavesOnlyASuccessfulBody) {
  const base::TempFolder folder;
  ScriptedServer server({reply("404 Not Found", "sorry"), reply("200 OK", "body")});
  const Request request{.url = server.url, .save_to = folder.path() / "file"};
  EXPECT_EQ(HttpClient().send(request).body, "sorry");
  EXPECT_FALSE(base::is_file(*request.save_to));
  EXPECT_EQ(HttpClient().send(request).body, "");
  EXPECT_EQ(base::read_file(*request.save_to), "body");
}

TEST(Client, RefusesABodyThatIsTooLongOrCutOff) {
  const std::string whole = reply("200 OK", "12345");
  ScriptedServer server({whole, whole.substr(0, whole.size() - 1)});
  HttpClient client({.retries = 0});
  EXPECT_TRUE(refuses([&] { client.send({.url = server.url, .limit = 4}); },
                      base::ErrorKind::untrusted, "larger than the 4 B"));
  EXPECT_TRUE(refuses([&] { client.send({.url = server.url}); }, failed, "cut off before the end"));
}

TEST(Client, RetriesATransientFailureOnlySoOften) {
  ScriptedServer server({reply("503 Busy"), reply("502 Bad Gateway"), reply("200 OK")});
  EXPECT_EQ(HttpClient({.retries = 1}).send({.url = server.url}).status, 502);
}

TEST(Client, DoesNotRetryARefusalOrWaitLong) {
  ScriptedServer server(
      {reply("403 No"), reply("429 Later\r\nRetry-After: 3600"), reply("200 OK")});
  EXPECT_EQ(HttpClient().send({.url = server.url}).status, 403);
  EXPECT_EQ(HttpClient().send({.url = server.url}).status, 429);
}

TEST(Client, TakesCredentialsThroughARedirectOnlyWithinOneOrigin) {
  ScriptedServer other({reply("200 OK")});
  ScriptedServer first(
      {reply("302 Found\r\nLocation: /next"), reply("307 Moved\r\nLocation: " + other.url + "/x")});
  const Response response = HttpClient().send({.url = first.url, .authorization = "Bearer token"});
  EXPECT_EQ(response.url, other.url + "/x");
  EXPECT_TRUE(base::contains(first.stop().at(1), "Authorization: Bearer token"));
  EXPECT_FALSE(base::contains(other.stop().at(0), "Authorization"));
}

TEST(Client, GivesUpOnRedirectsInACircle) {
  ScriptedServer server(base::Strings(20, reply("302 Found\r\nLocation: /")));
  EXPECT_TRUE(refuses([&] { HttpClient().send({.url = server.url}); }, failed, "in a circle"));
  EXPECT_EQ(server.stop().size(), 11);
}

TEST(Client, TakesItsOptionsFromTheEnvironment) {
  const test::ScopedVariable timeout("CUPACK_HTTP_TIMEOUT", "5");
  const test::ScopedVariable retries("CUPACK_HTTP_RETRIES", "0");
  EXPECT_EQ(HttpOptions().overridden_by_environment().timeout.count(), 5);
  EXPECT_EQ(HttpOptions().overridden_by_environment().retries, 0);
  const test::ScopedVariable too_many("CUPACK_HTTP_RETRIES", "21");
  EXPECT_TRUE(refuses([] { HttpOptions().overridden_by_environment(); }, base::ErrorKind::usage,
                      "from 0 to 20"));
}

TEST(Responses, ExplainAStatusWithoutShowingSecrets) {
  const base::Error error = Response{.status = 401, .url = "https://a.test/x?sig=1"}.error("fetch");
  EXPECT_EQ(error.message(),
            "cannot fetch 'https://a.test/x': the server asks for credentials (HTTP 401)");
  EXPECT_TRUE(base::contains(error.hint(), "'a.test=USER:PASSWORD'"));
}

} // namespace
} // namespace cupack::http
