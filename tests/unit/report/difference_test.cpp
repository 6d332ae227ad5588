#include "report/difference.hpp"
#include "support/manifests.hpp"

#include <gtest/gtest.h>

namespace cupack::report {
namespace {

using base::Strings;

/// "kind: message" for each change from `before` to `after`, or only for the breaking ones.
Strings changes(const package::Manifest& before, const package::Manifest& after,
                bool only_breaking = false) {
  Strings lines;
  const Difference difference(before, after);
  for (const auto& change : difference.changes) {
    if (change.is_breaking() || !only_breaking) {
      lines.push_back(std::string(kind_name(change.kind)) + ": " + change.message);
    }
  }
  return lines;
}

TEST(Diff, ABreakingChangeNeedsAnotherAbi) {
  const auto before = test::demo("80 90", {test::kernel("copy", {8, 4}), test::kernel("fill")});
  auto after = test::demo("80 90", {test::kernel("copy", {8, 8})});
  EXPECT_EQ(changes(before, after), (Strings{"kernel_removed: kernel removed",
                                             "parameters: parameters 8@0 4@8 -> 8@0 8@8"}));
  EXPECT_FALSE(Difference(before, after).is_acceptable());
  after.abi = 2;
  EXPECT_TRUE(Difference(before, after).is_acceptable());
}

TEST(Diff, CoverageIsOfGpusNotOfTargetNames) {
  const auto lost = [](const char* before, const char* after) {
    return base::join(changes(test::demo(before), test::demo(after), true), "; ");
  };
  EXPECT_EQ(lost("sm_86", "sm_80"), "");
  EXPECT_EQ(lost("sm_90", "sm_90a"), "");
  EXPECT_EQ(lost("sm_80 sm_90", "compute_80"), "");
  EXPECT_EQ(lost("sm_100", "sm_100a"), "coverage_lost: no longer runs on 10.3, 10.7");
  EXPECT_EQ(lost("sm_121 compute_121", "sm_121"), "coverage_lost: no longer runs on future");
  EXPECT_EQ(lost("sm_80 sm_87", "sm_80"), "coverage_lost: no longer runs on 8.7");
}

TEST(Diff, ANewTargetCannotHideAChangedParameter) {
  EXPECT_EQ(changes(test::demo("86", {test::kernel("k", {4})}),
                    test::demo("80", {test::kernel("k", {8})}), true),
            Strings{"parameters: parameters 4@0 -> 8@0"});
}

TEST(Diff, APrivateKernelIsTheSameUnderAnotherHash) {
  const auto with_hash = [](const std::string& hash) {
    return test::demo("80", {{"_ZN33_GLOBAL__N__" + hash + "_4_k_cu_a1b2c3d41kEv",
                              "(anonymous namespace)::k()"}});
  };
  EXPECT_EQ(changes(with_hash("11111111"), with_hash("22222222")), Strings{});
}

TEST(Diff, ALibraryMustKeepItsExports) {
  auto before = test::demo();
  auto after = before;
  test::add_library(before, "h", {"f", "g"});
  test::add_library(after, "h", {"f", "n"});
  EXPECT_EQ(changes(before, after),
            (Strings{"export_removed: no longer exports g", "export_added: now exports n"}));
}

TEST(Diff, ASharedLibraryMustKeepItsSoname) {
  const auto with_files = [](const Strings& paths) {
    auto manifest = test::demo();
    test::add_library(manifest, "h").path = paths[0];
    manifest.modules["h"].kind = package::ModuleKind::shared_library;
    for (const auto& path : paths) {
      manifest.files[path] = {.part = std::string(package::host_part)};
    }
    return manifest;
  };
  const auto three = with_files({"lib/libh.so.3"});
  EXPECT_EQ(changes(three, with_files({"lib/libh.so.4"}), true),
            Strings{"soname: soname libh.so.3 -> libh.so.4"});
  EXPECT_EQ(changes(three, with_files({"lib64/libh.so.3"})), Strings{});
  // Prebuilt, and so under both names.
  EXPECT_EQ(changes(three, with_files({"lib/libh.so", "lib/libh.so.3"})), Strings{});
}

TEST(Diff, ResourcesAreListedButBreakNothing) {
  const auto before = test::demo("80", {{.name = "k", .registers = 32}});
  const auto after = test::demo("80", {{.name = "k", .registers = 40}});
  EXPECT_EQ(changes(before, after), Strings{"resource: registers 32 -> 40"});
  EXPECT_TRUE(to_text(Difference(before, after)).ends_with("Compatible: nothing breaks.\n"));
}

} // namespace
} // namespace cupack::report
