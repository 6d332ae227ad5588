// What base finds out about this machine, and how it remembers that.
#include "base/environment.hpp"
#include "base/memo.hpp"
#include "base/stamp.hpp"
#include "support/fixtures.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>

namespace cupack::base {
namespace {

TEST(Environment, TheFirstExecutableOnThePathIsFound) {
  const TempFolder folder;
  const std::string root = folder.path();
  write_file(root + "/a/tool", "", {.mode = 0644});
  write_file(root + "/b/tool", "", {.mode = 0755});
  write_file(root + "/c/tool", "", {.mode = 0755});
  const std::string path = root + "/a:" + root + "/b:" + root + "/c";
  EXPECT_EQ(find_program("tool", path), root + "/b/tool");
  EXPECT_EQ(find_program(root + "/c/tool", path), root + "/c/tool");
  EXPECT_FALSE(find_program("other", path));
}

TEST(Environment, TheCacheFolderIgnoresEmptyAndRelativeSettings) {
  const auto folder = [](const char* own, const char* xdg, const char* home) {
    const test::ScopedVariable variables[] = {
        {"CUPACK_CACHE_DIR", own}, {"XDG_CACHE_HOME", xdg}, {"HOME", home}};
    return user_cache_folder().value_or("none").string();
  };
  EXPECT_EQ(folder("/own/", "/xdg", "/home"), "/own");
  EXPECT_EQ(folder("", "/xdg", "/home"), "/xdg/cupack");
  EXPECT_EQ(folder("", "relative", "/home"), "/home/.cache/cupack");
  EXPECT_EQ(folder("", "", ""), "none");
}

TEST(Memos, AreKeptByTopicAndKey) {
  const TempFolder folder;
  Memo(folder.path()).remember("topic", "key", "note");
  EXPECT_EQ(Memo(folder.path()).recall("topic", "key"), "note");
  EXPECT_FALSE(Memo(folder.path()).recall("topic", "other"));
  EXPECT_FALSE(Memo(folder.path()).recall("other", "key"));
}

TEST(Memos, ThatAreCutShortOrCannotBeWrittenAreMisses) {
  const TempFolder folder;
  const Memo memo(folder.path());
  memo.remember("topic", "key", "note");
  const Path file = folder.path() / "topic" / list_folder(folder.path() / "topic").at(0);
  for (std::string bytes = read_file(file); !bytes.empty();) {
    bytes.pop_back();
    write_file(file, bytes);
    EXPECT_FALSE(memo.recall("topic", "key")) << bytes.size();
  }
  Memo(file).remember("topic", "key", "note");
  EXPECT_FALSE(Memo(file).recall("topic", "key"));
}

TEST(Stamps, ChangeEvenIfSizeAndTimeArePutBack) {
  const TempFolder folder;
  const Path file = folder.path() / "file";
  write_file(file, "old");
  const auto time = std::filesystem::last_write_time(file);
  const Stamp before = Stamp::settled(file);
  EXPECT_EQ(Stamp::of(file).text(), before.text());
  write_all(open_file(file, O_WRONLY), "new", file);
  std::filesystem::last_write_time(file, time);
  EXPECT_NE(Stamp::of(file).text(), before.text());
  EXPECT_EQ(Stamp::of(folder.path()).text(), "+");
  EXPECT_EQ(Stamp::of(folder.path() / "absent").text(), "-");
}

} // namespace
} // namespace cupack::base
