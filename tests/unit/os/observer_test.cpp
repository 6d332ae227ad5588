#include "os/observer.hpp"
#include "support/fixtures.hpp"

#include <algorithm>
#include <gtest/gtest.h>

namespace cupack::os {
namespace {

class Observing : public testing::Test {
protected:
  Observation observe(const std::string& script) {
    outcome = run(observer.attach({{"/bin/sh", "-c", script}, folder.path()}));
    return observer.result();
  }

  /// Whether there was a file when the program did that to it. Nothing if it did not.
  std::optional<bool> found(const Observation& seen, cupack_event_kind kind, const char* name) {
    const auto event = std::find_if(seen.events.begin(), seen.events.end(), [&](const auto& each) {
      return each.kind() == kind && each.path == (folder / name).native();
    });
    return event != seen.events.end() ? std::optional(event->facts.mode != 0) : std::nullopt;
  }

  test::TestFolder folder;
  Observer observer;
  Outcome outcome;
};

TEST_F(Observing, SeesWhatChildrenReadMissListWriteAndRun) {
  folder.write("sub/there");
  folder.script("tool", "cd sub; cat there ../missing; echo * > list");
  const auto seen = observe("PATH=$PWD/none:$PWD:$PATH; env tool");
  EXPECT_EQ(seen.incomplete, std::nullopt);
  EXPECT_EQ(found(seen, CUPACK_EVENT_TEST_PROGRAM, "none/tool"), false);
  EXPECT_EQ(found(seen, CUPACK_EVENT_RUN, "tool"), true);
  EXPECT_EQ(found(seen, CUPACK_EVENT_READ, "sub/there"), true);
  EXPECT_EQ(found(seen, CUPACK_EVENT_READ, "sub/../missing"), false);
  EXPECT_EQ(found(seen, CUPACK_EVENT_LIST, "sub/."), true);
  EXPECT_EQ(found(seen, CUPACK_EVENT_CREATE, "sub/list"), true);
}

TEST_F(Observing, IsWholeAfterAProgramThatCouldNotStart) {
  EXPECT_EQ(observe("./missing; env nowhere-on-path").incomplete, std::nullopt);
}

TEST_F(Observing, NamesAProgramThatDidNotAnnounceItself) {
  EXPECT_EQ(observe("env -i /bin/cat /dev/null").incomplete,
            "'/bin/cat' ignored LD_PRELOAD, as a static program does");
}

TEST_F(Observing, IsNotMisledWhenThatProgramHandsOverToAnObservedOne) {
  const auto seen = observe("env -u LD_PRELOAD /usr/bin/env LD_PRELOAD=$LD_PRELOAD /bin/true");
  EXPECT_EQ(seen.incomplete, "'/usr/bin/env' ignored LD_PRELOAD, as a static program does");
}

TEST_F(Observing, KeepsTheUsersOwnPreloadFirst) {
  const test::ScopedVariable preload("LD_PRELOAD", "libm.so.6");
  EXPECT_EQ(observe("echo $LD_PRELOAD").incomplete, std::nullopt);
  EXPECT_TRUE(outcome.out.starts_with("libm.so.6:"));
}

TEST(EventLog, ThatIsCutShortIsIncomplete) {
  EXPECT_EQ(read_event_log(std::string(64, '\0'), "cc").incomplete,
            "a program died while it was being observed");
}

} // namespace
} // namespace cupack::os
