#include "compile/modules/failure_log.hpp"
#include "compile/output/inputs_lock.hpp"
#include "compile/output/receipt.hpp"
#include "compile/output/up_to_date.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"

namespace cupack::compile {
namespace {

using base::Strings;

class Output : public testing::Test {
protected:
  JobResult job(const target::Target& target, Status status, const std::string& reason = "") {
    return {.module = &module,
            .targets = {target},
            .status = status,
            .reason = reason,
            .staged = {{.images = {{target, "k." + target.name()}}}}};
  }

  const target::Target ampere{{8, 0}};
  const target::Target hopper{{9, 0}};
  const recipe::Module recipe{.name = "k"};
  ConfiguredModule module{&recipe};
  test::TestFolder folder;
  const PathMap paths{folder.path(), {}, nullptr};
  FileIndex files{paths};
  test::RecordingReporter reporter;
};

TEST_F(Output, AModuleThatIsLeftOutHasNoImages) {
  const auto images =
      list_images({{job(hopper, Status::failed, "no"), job(ampere, Status::built)}, {&module}}, {});
  ASSERT_EQ(images.size(), 2);
  EXPECT_EQ(images[0].status, Status::skipped);
  EXPECT_EQ(images[0].reason, "it failed for another target");
  EXPECT_FALSE(images[0].path);
  EXPECT_EQ(images[1].status, Status::failed);
}

TEST_F(Output, WhatAnEarlierAttemptCompiledCountsAsBuilt) {
  const auto first =
      list_images({{job(ampere, Status::built, "new"), job(hopper, Status::cached)}}, {});
  const auto second =
      list_images({{job(ampere, Status::cached), job(hopper, Status::cached)}}, first);
  EXPECT_EQ(second[0].status, Status::built);
  EXPECT_EQ(second[0].reason, "new");
  EXPECT_EQ(second[1].status, Status::cached);
}

TEST_F(Output, AReceiptHasPathsOnlyOnceTheTreeIsWritten) {
  Receipt receipt{.tree = "/out", .result = {list_images({{job(ampere, Status::built)}}, {})}};
  EXPECT_EQ(to_json(receipt).at("images").items()[0].find("path"), nullptr);
  receipt.result.package.emplace();
  EXPECT_EQ(to_json(receipt).at("images").items()[0].at("path").string(), "/out/k.sm_80");
}

TEST_F(Output, OnlyACompileErrorLeavesAnOptionalModuleOut) {
  module.may_fail = true;
  FailureLog failures(false, reporter);
  EXPECT_FALSE(failures.add({&module, ampere}, CompileError(base::failure("no"))));
  EXPECT_FALSE(failures.add({&module, hopper}, CompileError(base::failure("no"))));
  EXPECT_EQ(reporter.warnings, Strings{"leaving out the optional 'k': for sm_80: no"});
  EXPECT_FALSE(failures.verdict(2));
  EXPECT_TRUE(failures.add({&module, hopper}, base::failure("disk full")));
  EXPECT_EQ(failures.verdict(2)->message(), "cannot build 'k' for sm_90: disk full");
}

TEST_F(Output, KeepGoingListsEveryFailure) {
  FailureLog failures(true, reporter);
  EXPECT_FALSE(failures.add({&module, hopper}, base::failure("b")));
  EXPECT_FALSE(failures.add({&module, ampere}, base::failure("a")));
  EXPECT_EQ(
      failures.verdict(3)->message(),
      "2 of 3 jobs failed:\n  cannot build 'k' for sm_80: a\n  cannot build 'k' for sm_90: b");
}

TEST_F(Output, LockedNoticesAChangedFileBeforeCompiling) {
  folder.write("v.h", "2");
  folder.write("inputs.lock",
               package::write_inputs_lock({.files = {{"v.h", base::Sha256::of("1")}}}));
  const LockCheck check(folder / "inputs.lock");
  EXPECT_TRUE(test::refuses([&] { check.check_early({}, files); }, base::ErrorKind::failed,
                            "the file 'v.h' was"));
}

TEST_F(Output, AnOldLockOnlyWarnsOfAFileThatAFlagNames) {
  const auto digest = base::Sha256::of("");
  const NewLock actual{{.revision = 2, .files = {{"k.cu", digest}, {"gcc.rsp", digest}}},
                       {"gcc.rsp"}};
  const auto check_against = [&](const package::InputsLock& lock) {
    folder.write("inputs.lock", package::write_inputs_lock(lock));
    LockCheck(folder / "inputs.lock").check(actual, files, reporter);
  };
  check_against({.settings = {{"LIBRARY_PATH", "/opt/lib"}}, .files = {{"k.cu", digest}}});
  ASSERT_EQ(reporter.warnings.size(), 1);
  EXPECT_TRUE(base::contains(reporter.warnings[0], "'gcc.rsp'"));
  EXPECT_TRUE(test::refuses([&] { check_against({}); }, base::ErrorKind::failed, "'k.cu' is new"));
  EXPECT_TRUE(test::refuses(
      [&] {
        check_against({.revision = 2, .files = {{"k.cu", digest}}});
      },
      base::ErrorKind::failed, "'gcc.rsp' is new"));
}

TEST_F(Output, ATreeIsUpToDateUntilAnInputOrAnOutputChanges) {
  const base::Memo memo(folder / "memo");
  const UpToDateCheck check({}, {.tree = folder / "out"}, memo);
  EXPECT_FALSE(check.recall(reporter));
  for (const char* name : {"v.h", "absent.h", "out/image"}) {
    folder.write("v.h");
    folder.write("out/image");
    files.refresh();
    files.digest(PortablePath::in_recipe("v.h"));
    files.digest(PortablePath::in_recipe("absent.h"));
    const BuildResult result{list_images({{job(ampere, Status::built, "new")}}, {}),
                             PackageSummary{.libraries = {{"m", true}}},
                             {{"/caf\xE9.h"}, {"/inc"}}};
    check.remember(result, {{Message::Kind::warning, "look"}}, files, {folder / "out/image"});

    const auto again = check.recall(reporter).value();
    EXPECT_EQ(again.images[0].status, Status::cached);
    EXPECT_EQ(again.images[0].reason, "");
    EXPECT_EQ(again.images[0].path, "k.sm_80");
    EXPECT_TRUE(again.package->libraries[0].is_static);
    EXPECT_EQ(again.triggers.files, result.triggers.files);
    EXPECT_EQ(std::exchange(reporter.warnings, {}), Strings{"look"});
    EXPECT_FALSE(UpToDateCheck({.settings = {{"--strip"}}}, {.tree = folder / "out"}, memo)
                     .recall(reporter));
    folder.write(name, "changed");
    EXPECT_FALSE(check.recall(reporter)) << name;
  }
}

TEST_F(Output, OnlyTheLastAttemptsMessagesAreKeptAndNoneIsShownTwice) {
  MessageLog log(reporter);
  log.warning("old");
  log.warning("both");
  log.start_attempt();
  log.warning("both");
  EXPECT_EQ(reporter.warnings, (Strings{"old", "both"}));
  ASSERT_EQ(log.messages().size(), 1);
  EXPECT_EQ(log.messages()[0].text, "both");
}

} // namespace

} // namespace cupack::compile
