#include "http/url.hpp"
#include "support/errors.hpp"

namespace cupack::http {
namespace {

TEST(Urls, AreShownWithoutPasswordOrQuery) {
  EXPECT_EQ(without_secrets("HTTPS://me:secret@a.test/x?token=1"), "https://a.test/x");
  EXPECT_EQ(without_secrets("https://me:se/cr@t@a.test/x"), "https://a.test/x");
  EXPECT_EQ(without_secrets("https://a.test/x@1"), "https://a.test/x@1");
  EXPECT_EQ(without_secrets("folder/a@b?c"), "folder/a@b?c");
}

TEST(Urls, EscapeAllButUnreservedCharacters) {
  EXPECT_EQ(escape("aZ9-._~"), "aZ9-._~");
  EXPECT_EQ(escape("a b+/:%é"), "a%20b%2B%2F%3A%25%C3%A9");
  EXPECT_EQ(escape({"a\0b", 3}), "a%00b");
  EXPECT_EQ(escape(std::string_view("unseen").substr(0, 0)), "");
}

TEST(Urls, KeepTheirQueryAtTheEnd) {
  EXPECT_EQ(below("https://a.test/x//?sig=1", "y/z"), "https://a.test/x/y/z?sig=1");
  EXPECT_EQ(below("https://a.test", "y"), "https://a.test/y");
}

TEST(Urls, NameAFolderOnlyWithTheFileScheme) {
  EXPECT_EQ(folder_named_by("a%20b"), "a%20b");
  EXPECT_EQ(folder_named_by("FILE:///a%20b+c"), "/a b+c");
  EXPECT_EQ(folder_named_by("file:///5%zz%4"), "/5%zz%4");
  EXPECT_FALSE(folder_named_by("file://host/a"));
  EXPECT_FALSE(folder_named_by("https://a.test/a"));
}

TEST(Urls, ResolveARelativeLocation) {
  EXPECT_EQ(resolve("https://a.test/x/y", "../z"), "https://a.test/z");
  EXPECT_TRUE(test::refuses([] { resolve("https://a.test/", "ftp://a.test/"); },
                            base::ErrorKind::failed, "not an HTTP or HTTPS URL"));
}

TEST(Origins, IgnoreLetterCaseUserAndTheUsualPort) {
  EXPECT_EQ(Origin::of("https://me@A.Test:443/x").host, "a.test");
  EXPECT_EQ(Origin::of("http://a.test:443/").host, "a.test:443");
  EXPECT_FALSE(Origin::of("http://a.test") == Origin::of("https://a.test"));
}

TEST(Origins, AreLoopbackOnlyByAddressOrAsLocalhost) {
  for (const char* url : {"http://localhost:5000", "http://127.0.0.2", "http://[::1]:5000"}) {
    EXPECT_TRUE(Origin::of(url).is_loopback()) << url;
  }
  for (const char* url : {"http://127.a.test", "http://localhost.test"}) {
    EXPECT_FALSE(Origin::of(url).is_loopback()) << url;
  }
}

} // namespace
} // namespace cupack::http
