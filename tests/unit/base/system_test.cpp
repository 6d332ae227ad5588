// Files, locks, processes and threads.
#include "base/parallel.hpp"
#include "os/file_lock.hpp"
#include "os/process.hpp"
#include "support/errors.hpp"

#include <atomic>
#include <csignal>

namespace cupack::base {
namespace {

using os::FileLock;
using os::run;

using namespace std::chrono_literals;
using test::refuses;

class Scratch : public testing::Test {
protected:
  Strings names() const { return list_folder(folder.path()); }

  TempFolder folder;
  Path file = folder.path() / "file";
};

using Files = Scratch;
using Locks = Scratch;
using Processes = Scratch;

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

TEST_F(Locks, ExcludeUntilReleasedAndLeaveNoFile) {
  for (const Path& path : {file, folder.path()}) {
    {
      const auto held = FileLock::acquire(path);
      EXPECT_FALSE(FileLock::try_acquire(path));
    }
    EXPECT_TRUE(FileLock::try_acquire(path));
    EXPECT_EQ(names(), Strings{});
  }
}

TEST_F(Locks, LoseNoUpdateUnderContention) {
  write_file(file, "");
  parallel_for(100, 8, [&](std::size_t) {
    const auto held = FileLock::acquire(folder.path() / "lock");
    write_file(file, read_file(file) + 'x');
  });
  EXPECT_EQ(read_file(file).size(), 100U);
}

TEST_F(Locks, DieWithTheirHolder) {
  const auto die_holding = [&] {
    const auto held = FileLock::acquire(file);
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(die_holding(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(names(), Strings{"file"});
  EXPECT_TRUE(FileLock::try_acquire(file));
}

TEST_F(Processes, GetTheirWordsFolderAndVariablesWhole) {
  write_file(file, "here");
  const auto outcome =
      run({.arguments = {"sh", "-c", R"(cat file -; printf %s "$0|$A|${HOME-no}" >&2; exit 3)",
                         "a $b;'"},
           .folder = folder.path(),
           .environment = {{"A", "x y"}, {"HOME", std::nullopt}}});
  EXPECT_EQ(outcome.out, "here");
  EXPECT_EQ(outcome.err, "a $b;'|x y|no");
  EXPECT_EQ(outcome.ending(), "exited with status 3");
}

TEST_F(Processes, CanFillBothPipes) {
  const auto outcome =
      run({{"sh", "-c", "head -c 300000 /dev/zero >&2; head -c 200000 /dev/zero"}});
  EXPECT_EQ(outcome.err.size(), 300'000U);
  EXPECT_EQ(outcome.out.size(), 200'000U);
}

TEST_F(Processes, ThatCannotStartOrAreKilledSaySo) {
  write_file(file, "");
  EXPECT_TRUE(refuses([] { run({{"no-such-program"}}); }, ErrorKind::failed, "No such file"));
  EXPECT_TRUE(refuses([&] { run({{file}}); }, ErrorKind::failed, "Permission denied"));
  EXPECT_EQ(run({{"sh", "-c", "kill -9 $$"}}).signal, SIGKILL);
}

TEST_F(Processes, AreStoppedAtTheDeadline) {
  EXPECT_TRUE(run({.arguments = {"sleep", "600"}, .deadline = 20ms}).stopped);
}

TEST_F(Processes, LeaveNoGrandchild) {
  // The sleeper inherits the lock, which so is free only once it is dead.
  const auto script = "exec 9>file; flock 9; sleep 600 >/dev/null 2>&1 &";
  ASSERT_TRUE(run({.arguments = {"sh", "-c", script}, .folder = folder.path()}).ok());
  EXPECT_TRUE(run({{"flock", "--timeout", "60", file, "true"}}).ok());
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
