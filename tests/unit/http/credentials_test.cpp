#include "base/files.hpp"
#include "http/credentials.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"

namespace cupack::http {
namespace {

/// The Authorization header, given CUPACK_CREDENTIALS and the "auths" of Docker's config file.
std::string authorization(const std::string& url, const std::string& variable,
                          const std::string& auths = "{}") {
  const base::TempFolder folder;
  base::write_file(folder.path() / "config.json", R"({"auths": )" + auths + '}');
  const test::ScopedVariable docker("DOCKER_CONFIG", folder.path());
  const test::ScopedVariable own("CUPACK_CREDENTIALS", variable);
  return authorization_for(url);
}

TEST(Credentials, GoOnlyToTheHostThatTheyName) {
  const std::string entries = "a.test=me:pw; b.test:8443=token";
  EXPECT_EQ(authorization("https://a.test/x", entries), "Basic bWU6cHc=");
  EXPECT_EQ(authorization("https://b.test:8443", entries), "Bearer token");
  EXPECT_EQ(authorization("https://b.test", entries), "");
  EXPECT_EQ(authorization("https://sub.a.test", entries), "");
  EXPECT_TRUE(test::refuses([] { authorization("https://a.test", "token"); },
                            base::ErrorKind::usage, "names no host"));
}

TEST(Credentials, GoOverPlainHttpOnlyIfAskedOrOnLoopback) {
  EXPECT_EQ(authorization("http://a.test", "a.test=token"), "");
  EXPECT_EQ(authorization("http://a.test", "http://a.test=token"), "Bearer token");
  EXPECT_EQ(authorization("http://localhost", "localhost=token"), "Bearer token");
}

TEST(Credentials, ComeFromDockerUnlessTheVariableHasThem) {
  const std::string auths = R"({"a.test": {"username": "me", "password": "pw"},
                                "https://index.docker.io/v1/": {"auth": "aHVi"}})";
  EXPECT_EQ(authorization("https://a.test", "", auths), "Basic bWU6cHc=");
  EXPECT_EQ(authorization("https://a.test", "a.test=token", auths), "Bearer token");
  EXPECT_EQ(authorization("https://registry-1.docker.io", "", auths), "Basic aHVi");
  EXPECT_TRUE(test::refuses([] { authorization("https://a.test", "", "{"); },
                            base::ErrorKind::failed, "config.json': not valid JSON"));
}

TEST(Credentials, UnderTheHostsOwnNameBeatAnOldEntry) {
  const std::string auths =
      R"({"http://z.test/v1/": {"auth": "b2xk"}, "z.test": {"auth": "bmV3"}})";
  EXPECT_EQ(authorization("https://z.test", "", auths), "Basic bmV3");
}

TEST(Credentials, SayWhyAHelperGaveNone) {
  const test::TestFolder folder;
  folder.write("config.json", R"({"credsStore": "test"})");
  const test::ScopedVariable docker("DOCKER_CONFIG", folder.path());
  const test::ScopedVariable path("PATH", folder.path());
  const auto trouble = [] { return registry_credentials("https://a.test").trouble; };
  EXPECT_EQ(trouble(), "Docker's credential helper 'docker-credential-test' is not on PATH");
  folder.script("docker-credential-test", "echo the keyring is locked; exit 1");
  EXPECT_TRUE(trouble().ends_with("exited with status 1: the keyring is locked"));
  folder.script("docker-credential-test", "echo credentials not found in native keychain; exit 1");
  EXPECT_EQ(trouble(), "");
}

TEST(Credentials, CanCarryAnIdentityToken) {
  const std::string auths = R"({"a.test": {"identitytoken": "refresh"}})";
  EXPECT_EQ(identity_token_in(authorization("https://a.test", "", auths)), "refresh");
  EXPECT_FALSE(identity_token_in("Basic bWU6cHc="));
}

} // namespace
} // namespace cupack::http
