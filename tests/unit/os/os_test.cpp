#include "base/parallel.hpp"
#include "os/file_lock.hpp"
#include "os/jobserver.hpp"
#include "os/memory.hpp"
#include "os/process.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"

#include <csignal>
#include <sys/stat.h>

namespace cupack::os {
namespace {

using namespace base;
using namespace std::chrono_literals;
using test::refuses;

class Scratch : public testing::Test {
protected:
  Strings names() const { return list_folder(folder.path()); }

  TempFolder folder;
  Path file = folder.path() / "file";
};

using Locks = Scratch;
using Processes = Scratch;
using Make = Scratch;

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

TEST(Memory, IsTheLeastOfTheMachineAndEveryGroupAbove) {
  const base::TempFolder root;
  const auto write = [&](const char* path, const char* text) {
    base::write_file(root.path() / path, text);
  };
  write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:     800 kB\n");
  EXPECT_EQ(available_memory(root.path()), 800 * 1024);
  write("proc/self/cgroup", "0::/jobs/one\n");
  write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
  write("sys/fs/cgroup/jobs/memory.max", "5000\n");
  write("sys/fs/cgroup/jobs/memory.stat", "anon 1000\nfile 3900\n");
  EXPECT_EQ(available_memory(root.path()), 4000);
  write("proc/self/cgroup", "5:cpu:/\n4:memory:/old\n");
  write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "700\n");
  EXPECT_EQ(available_memory(root.path()), 700);
}

TEST_F(Make, LendsOnlyTheTokensThatItHas) {
  test::TestEnvironment environment;
  environment.set("MAKEFLAGS", "-j2");
  EXPECT_FALSE(Jobserver::connect());
  ASSERT_EQ(::mkfifo(file.c_str(), 0600), 0);
  environment.set("MAKEFLAGS", "-j2 --jobserver-auth=fifo:" + file.string());
  const auto jobserver = Jobserver::connect();
  ASSERT_TRUE(jobserver);
  EXPECT_EQ(jobserver->try_take(), std::nullopt);
  jobserver->give_back('+');
  EXPECT_EQ(jobserver->try_take(), '+');
}

} // namespace

} // namespace cupack::os
