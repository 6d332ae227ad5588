#include "http/client.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "support/scripted_server.hpp"

namespace cupack::http {
namespace {

using test::refuses;
using test::reply;
using test::ScriptedServer;
constexpr auto failed = base::ErrorKind::failed;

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

TEST(Client, DecodesWhatCameCompressedUnasked) {
  const std::string body =
      base::from_hex("1f8b08000000000002034bca4fa90400b20ba8db04000000").value();
  const std::string gzipped = reply("200 OK\r\nContent-Encoding: gzip", body);
  ScriptedServer server(
      {gzipped, gzipped, gzipped, gzipped, reply("200 OK\r\nContent-Encoding: utf-8", "as it is")});
  EXPECT_EQ(HttpClient().send({.url = server.url, .limit = 4}).body, "body");
  EXPECT_TRUE(refuses([&] { HttpClient().send({.url = server.url, .limit = 3}); },
                      base::ErrorKind::untrusted, "larger than"));
  EXPECT_EQ(HttpClient().send({.url = server.url}).body, "as it is");
}

TEST(Client, LimitsHeadersAndAnAnswerOfUnknownLength) {
  std::string headers = "200 OK";
  for (int i = 0; i < 280; ++i) {
    headers += "\r\nX: " + std::string(1000, 'x');
  }
  ScriptedServer server({reply("200 OK", "12345"), "HTTP/1.1 200 OK\r\n\r\n12345", reply(headers)});
  const Request request{.url = server.url, .unannounced_limit = 4};
  EXPECT_EQ(HttpClient().send(request).body, "12345");
  EXPECT_TRUE(refuses([&] { HttpClient().send(request); }, base::ErrorKind::untrusted, "the 4 B"));
  EXPECT_TRUE(refuses([&] { HttpClient().send(request); }, failed, "the headers of"));
}

TEST(Client, MakesTheFoldersThatWebDavWants) {
  const auto conflict = reply("409 Conflict");
  const auto created = reply("201 Created");
  ScriptedServer server({conflict, conflict, created, created, created});
  EXPECT_EQ(HttpClient({.retries = 0}).put({.url = server.url + "/a/b/file?sig=1"}).status, 201);
  base::Strings asked;
  for (const auto& request : server.stop()) {
    asked.push_back(request.substr(0, request.find("?sig=1 HTTP")));
  }
  EXPECT_EQ(asked, (base::Strings{"PUT /a/b/file", "MKCOL /a/b/", "MKCOL /a/", "MKCOL /a/b/",
                                  "PUT /a/b/file"}));
}

TEST(Client, MakesTheFolderWhenNginxFailsForLackOfIt) {
  const auto failure = reply("500 Internal Server Error");
  ScriptedServer server({failure, reply("201 Created"), reply("201 Created"), failure,
                         reply("403 No MKCOL"), failure});
  EXPECT_EQ(HttpClient({.retries = 0}).put({.url = server.url + "/a/file"}).status, 201);
  EXPECT_EQ(HttpClient({.retries = 1}).put({.url = server.url + "/a/file"}).status, 500);
  const auto requests = server.stop();
  ASSERT_EQ(requests.size(), 6);
  EXPECT_TRUE(requests[1].starts_with("MKCOL /a/ "));
}

TEST(Client, TriesAPutAgainThatRacedWithAnother) {
  ScriptedServer server({reply("409 Conflict"), reply("400 No MKCOL"), reply("412 Exists")});
  EXPECT_EQ(HttpClient().put({.url = server.url + "/bucket/file"}).status, 412);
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
