// A shell stands in for the compiler: it really runs, under the real observer.

#include "compile/exec/file_accesses.hpp"
#include "compile/plan/named_files.hpp"
#include "support/fixtures.hpp"
#include "unit/compile/in_memory.hpp"

#include <gtest/gtest.h>

namespace cupack::compile {
namespace {

class Accesses : public testing::Test {
protected:
  AccessesFound observe(const std::string& script, FileIndex& index,
                        const base::Strings& listed = {}) {
    os::Observer observer;
    os::run(observer.attach({{"/bin/sh", "-c", script}, root, {{"PWD", root.native()}}}));
    const auto observation = observer.result();
    return find_accesses({step, scratch, listed, {}, &observation}, index);
  }

  /// Runs the script, and stores a record of it.
  void record(const std::string& script) {
    FileIndex index(paths);
    const auto start = index.now();
    const auto found = observe(script, index);
    ASSERT_EQ(found.why_unobserved, std::nullopt);
    cache::Record made;
    made.reads = RecordFinder(cache, index, "").add_reads(found.accesses, start).digests;
    cache.add({}, made);
  }

  /// Why that record does not hold in a new build, or "holds".
  std::string verdict(const PathMap& where) {
    FileIndex index(where);
    const auto found = RecordFinder(cache, index, "").find({}, false);
    return found.record ? "holds" : found.change.value_or("?");
  }
  std::string verdict() { return verdict(paths); }

  void shell(const std::string& script) {
    ASSERT_TRUE(os::run({{"/bin/sh", "-ec", script}, root}).ok());
    // Or a step could not be told from an edit made in the same tick of the clock.
    base::wait_out_tick({.changed_ns = base::precise_clock_ns()});
  }

  static base::Path made(const base::Path& path) {
    base::make_folders(path);
    return path;
  }

  test::TestFolder folder;
  base::Path root = made(folder / "src");
  base::Path scratch = made(folder / "scratch");
  PathMap paths{root, {}, nullptr};
  Step step{.tool = Tool::preprocess};
  MemoryCache cache;
};

TEST_F(Accesses, HoldUntilWhatTheToolFoundDiffers) {
  struct Case {
    const char* tool;
    const char* edit;
    const char* verdict;
  };
  const std::vector<Case> cases{
      {"read x < one/v.h", "echo 3 > one/v.h", "'one/v.h' changed"},
      {"read x < one/v.h", "touch one/v.h one/other.h", "holds"},
      {"read x < link/v.h", "ln -sfn two link", "'link/v.h' changed"},
      {"test -f new/v.h", "mkdir new", "holds"},
      {"test -f new/v.h", "ln -s one new", "'new/v.h' appeared"},
      {"test -f new/v.h", "ln -s new new", "'new/v.h' appeared"},
      {"test -f loop/v.h", "rm loop", "'loop/v.h' is gone"},
      {"test -f one/v.h", "echo 3 > one/v.h", "holds"},
      {"test -f one/v.h", "rm one/v.h", "'one/v.h' is gone"},
      {"test -x one/v.h", "chmod +x one/v.h", "'one/v.h' changed"},
      {"test -d two; test -d link", "ln -sfn two link", "'two' leads to another place"},
      {"readlink link", "ln -sfn ./one link", "'link' leads to another place"},
      {"echo one/*", "touch one/other.h", "'one/' changed"},
      {"./tool", "echo : >> tool", "'tool' changed"},
      {"read x < one/v.h; read x < twin.h", "touch -t 200101010000 twin.h",
       "'twin.h' has another time"},
      {"test -f map || echo > map", "rm map", "holds"},
      {"echo 1 > ../scratch/t; read x < /proc/version", "rm ../scratch/t", "holds"}};
  for (const auto& [tool, edit, expected] : cases) {
    cache.local.clear();
    shell("rm -rf ./*; mkdir one two; echo once > one/v.h; echo 2 > two/v.h; ln -s one link;"
          "ln -s loop loop; cp -p one/v.h twin.h; echo '#!/bin/sh' > tool; chmod +x tool");
    record(tool);
    EXPECT_EQ(verdict(), "holds") << tool;
    shell(edit);
    EXPECT_EQ(verdict(), expected) << tool << " and then " << edit;
  }
}

TEST_F(Accesses, HoldInAnotherCheckout) {
  shell("mkdir one; echo 1 > one/v.h; ln -s one link");
  record("test -d one; test -d link; test -f v.h; read x < $PWD/link/v.h");
  shell("cp -RP . ../copy; rm -r one");
  EXPECT_EQ(verdict(PathMap(folder / "copy", {}, nullptr)), "holds");
}

TEST_F(Accesses, StayInTheirCheckoutIfAFileSpellsItOut) {
  shell("echo 1 > v.h; echo $PWD/v.h > name");
  record("read name < name; read x < $name");
  EXPECT_EQ(verdict(), "holds");
  shell("cp -R . ../copy");
  EXPECT_EQ(verdict(PathMap(folder / "copy", {}, nullptr)),
            "it names a folder of another checkout by its absolute path");
}

TEST_F(Accesses, OfAScriptThatWasNotAskedDependOnEveryVariable) {
  shell("echo '#!/bin/sh' > ld; chmod +x ld");
  record("./ld");
  EXPECT_EQ(verdict(), "holds");
  const test::ScopedVariable other("ANY_NAME", "1");
  EXPECT_EQ(verdict(), "it runs a wrapper that may read any variable, and one changed");
}

TEST_F(Accesses, ThatLeaveTheScratchFolderByItsParentCount) {
  record("test -f " + scratch.string() + "/../data");
  folder.write("data");
  EXPECT_TRUE(verdict().ends_with("/data' appeared"));
}

TEST_F(Accesses, CountOnlyIfTheyCoverTheToolsOwnList) {
  shell("touch read.h unseen.h");
  FileIndex index(paths);
  EXPECT_TRUE(observe("read x < read.h", index, {"./read.h"}).accesses.observed);
  const auto found = observe("read x < read.h", index, {"read.h", "unseen.h"});
  EXPECT_EQ(found.why_unobserved, "the compiler read 'unseen.h' by means of its own");
  EXPECT_FALSE(found.accesses.observed);
  EXPECT_EQ(found.accesses.accesses.back().path.text(), "unseen.h");
}

TEST_F(Accesses, AreNotReusableIfAFolderWasSwappedAfterTheToolRead) {
  shell("mkdir one two; echo 1 > one/v.h; echo 2 > two/v.h");
  FileIndex index(paths);
  const auto start = index.now();
  os::Observer observer;
  os::run(observer.attach({{"/bin/sh", "-c", "read x < one/v.h"}, root}));
  shell("mv one old; mv two one");
  const auto observation = observer.result();
  const auto found = find_accesses({step, scratch, {}, {}, &observation}, index);
  EXPECT_FALSE(RecordFinder(cache, index, "").add_reads(found.accesses, start).reusable);
  EXPECT_EQ(index.refresh(), base::Strings{root / "one/v.h"});
}

TEST_F(Accesses, ShowTheTimeMacrosOfFilesAndFlags) {
  shell("echo __TIME__ > time.h; echo __TIMESTAMP__ > stamp.h; echo TIME > plain.h");
  FileIndex index(paths);
  const auto macros = [&](const std::string& header) {
    const auto found = observe("read x < " + header, index).accesses.time_macros;
    return std::pair(found.epoch, found.file_time);
  };
  EXPECT_EQ(macros("plain.h"), std::pair(false, false));
  EXPECT_EQ(macros("time.h"), std::pair(true, false));
  EXPECT_EQ(macros("stamp.h"), std::pair(false, true));
  step.arguments = {"-DBUILT=__DATE__"};
  EXPECT_EQ(macros("plain.h"), std::pair(true, false));
}

TEST_F(Accesses, IncludeTheFilesThatFlagsName) {
  shell("mkdir dl; touch dl/libd.a inner.rsp 'my script' map V; echo @inner.rsp > outer.rsp");
  const toolchain::Flags flags{.nvcc = {"-Xcompiler=@outer.rsp", "-Ldl", "-ld"},
                               .host = {"-Wl,--version-script=my script,-Map,map", "-D", "V"}};
  base::Strings names;
  for (const auto& path : files_named_by(flags, paths)) {
    names.push_back(path.text());
  }
  EXPECT_EQ(names, (base::Strings{"dl/libd.a", "inner.rsp", "my script", "outer.rsp"}));
}

} // namespace
} // namespace cupack::compile
