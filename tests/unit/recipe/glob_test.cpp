#include "recipe/glob.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"

#include <gtest/gtest.h>

namespace cupack::recipe {
namespace {

using base::Strings;

TEST(Glob, StarStaysInOneFolderAndTwoStarsDescend) {
  const test::TestFolder folder;
  for (const char* name : {"b.cu", "a.cu", "a.h", "x/c.cu", "x/y/d.cu"}) {
    folder.write(name);
  }
  Globber globber(folder.path());
  EXPECT_EQ(globber.match("*.cu"), (Strings{"a.cu", "b.cu"}));
  EXPECT_EQ(globber.match("**/*.cu"), (Strings{"a.cu", "b.cu", "x/c.cu", "x/y/d.cu"}));
  EXPECT_EQ(globber.match("./x/**"), (Strings{"x/c.cu", "x/y/d.cu"}));
}

TEST(Glob, SkipsHiddenNamesLinksAndBuildFolders) {
  const test::TestFolder folder;
  for (const char* name : {"src/a.cu", ".b.cu", ".git/c.cu", "build/CMakeCache.txt", "build/d.cu",
                           "out/share/cupack/e.cu"}) {
    folder.write(name);
  }
  std::filesystem::create_directory_symlink("src", folder / "link");
  EXPECT_EQ(Globber(folder.path()).match("**/*.cu"), Strings{"src/a.cu"});
}

TEST(Glob, TakesAnExistingNameLiterally) {
  const test::TestFolder folder;
  folder.write("k[1].cu");
  folder.write("k1.cu");
  EXPECT_EQ(Globber(folder.path()).match("k[1].cu"), Strings{"k[1].cu"});
}

TEST(Glob, RecordsWhereANewFileWouldMatch) {
  const test::TestFolder folder;
  folder.write("src/a.h");
  Globber globber(folder.path());
  EXPECT_EQ(globber.match("src/*.cu"), Strings{});
  EXPECT_EQ(globber.folders_listed(), std::set{folder / "src"});
}

TEST(Glob, ManyDoubleStarsOverManyFoldersFindAFileOnce) {
  const test::TestFolder folder;
  std::string path;
  std::string pattern;
  for (int i = 0; i < 15; ++i) {
    path += "d/d/d/";
    pattern += "**/**/d/";
  }
  folder.write(path + "k.cu");
  EXPECT_EQ(Globber(folder.path()).match(pattern + "*.cu"), Strings{path + "k.cu"});
}

TEST(Glob, ALoopOfLinksIsRefused) {
  const test::TestFolder folder;
  for (const char* name : {"a", "b", "c", "d"}) {
    std::filesystem::create_directory_symlink(".", folder / name);
  }
  EXPECT_TRUE(
      test::refuses([&] { Globber(folder.path()).match("*/*/*/*/*/*/*/*/*/*/*/*/*/*/*.cu"); },
                    base::ErrorKind::usage, "in more than 1000 ways"));
}

} // namespace
} // namespace cupack::recipe
