// Files and threads.
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "support/errors.hpp"

#include <atomic>

namespace cupack::base {
namespace {

using namespace std::chrono_literals;
using test::refuses;

class Scratch : public testing::Test {
protected:
  Strings names() const { return list_folder(folder.path()); }

  TempFolder folder;
  Path file = folder.path() / "file";
};

using Files = Scratch;

TEST_F(Files, AnAbandonedWriteLeavesTheOldFileAndNothingElse) {
  write_file(file, "old");
  AtomicFile(file).write("new");
  EXPECT_EQ(read_file(file), "old");
  EXPECT_EQ(names(), Strings{"file"});
}

TEST_F(Files, AFailedWriteNamesThePathAndLeavesNothing) {
  write_file(file / "inner", "");
  EXPECT_TRUE(refuses([&] { write_file(file, "x"); }, ErrorKind::failed, file.string()));
  EXPECT_EQ(names(), Strings{"file"});
}

TEST_F(Files, UnchangedContentsKeepTheirTime) {
  EXPECT_TRUE(write_if_changed(file, "a"));
  const auto earlier = std::filesystem::last_write_time(file) - 1h;
  std::filesystem::last_write_time(file, earlier);
  EXPECT_FALSE(write_if_changed(file, "a"));
  EXPECT_TRUE(std::filesystem::last_write_time(file) == earlier);
  EXPECT_TRUE(write_if_changed(file, "b"));
}

TEST_F(Files, TheLimitHoldsEvenWhereTheSizeIsNotTold) {
  write_file(file, "1234");
  EXPECT_EQ(read_file(file, 4), "1234");
  EXPECT_TRUE(refuses([&] { read_file(file, 3); }, ErrorKind::failed, "limit"));
  EXPECT_TRUE(refuses([] { read_file("/dev/zero", 10'000); }, ErrorKind::failed, "limit"));
}

TEST_F(Files, OnlyAbsenceIsNotAnError) {
  EXPECT_FALSE(read_file_if_present(file));
  EXPECT_TRUE(refuses([&] { read_file_if_present(folder.path()); }, ErrorKind::failed, "cannot"));
}

TEST_F(Files, ATemporaryFolderIsPrivateAndGoesWithItsContents) {
  {
    const TempFolder inner(folder.path(), "x-");
    EXPECT_EQ(std::filesystem::status(inner.path()).permissions(),
              std::filesystem::perms::owner_all);
    write_file(inner.path() / "a/b", "");
  }
  EXPECT_EQ(names(), Strings{});
}

TEST(Threads, StopAtTheFirstErrorAndRethrowIt) {
  std::atomic<int> calls = 0;
  const auto fail = [&](std::size_t) {
    ++calls;
    throw usage_error("no");
  };
  EXPECT_TRUE(refuses([&] { parallel_for(1000, 4, fail); }, ErrorKind::usage, "no"));
  EXPECT_LE(calls, 4);
}

} // namespace
} // namespace cupack::base
