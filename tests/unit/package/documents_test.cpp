// The manifest, inputs.lock, and the names and versions in them.
#include "package/inputs_lock.hpp"
#include "package/layout.hpp"
#include "package/manifest.hpp"
#include "package/version_order.hpp"
#include "support/errors.hpp"
#include "unit/samples.hpp"

namespace cupack::package {
namespace {

using base::Strings;

std::string manifest_with(std::string_view from, std::string_view to) {
  return base::replace_all(test::corpus("manifest/full"), from, to);
}

testing::AssertionResult is_bad_manifest(const std::string& text, std::string_view words) {
  return test::refuses([&] { read_manifest(text); }, base::ErrorKind::untrusted, words);
}

TEST(Manifests, AreReadAndWrittenWhole) {
  const Manifest manifest = read_manifest(test::corpus("manifest/full"));
  EXPECT_EQ(manifest.stem(), "p-1.0+x-cu13");
  EXPECT_EQ(target::list(manifest.targets()), "compute_80, sm_86");
  EXPECT_EQ(manifest.modules.at("m").images.at(0).kernels.at(0).registers, 8);
  EXPECT_EQ(manifest.modules.at("h").library.value().links, Strings{"cudart"});
  EXPECT_EQ(manifest.files.at("lib/libh.a").part, "host");
  EXPECT_TRUE(read_manifest(write_manifest(manifest)) == manifest);
}

TEST(Manifests, CanBeReadWithoutTheirKernels) {
  const std::string text = manifest_with("[[0, 8]]", "[[0]]");
  EXPECT_TRUE(is_bad_manifest(text, "lacks its offset or size"));
  const Manifest manifest = read_manifest(text, Detail::without_kernels);
  EXPECT_TRUE(manifest.modules.at("m").images.at(0).kernels.empty());
}

TEST(Manifests, KeepTheFilesOfUnknownTargetsAndKinds) {
  const Manifest new_target = read_manifest(manifest_with("sm_86", "sm_86z"));
  EXPECT_EQ(target::list(new_target.targets()), "compute_80");
  EXPECT_TRUE(new_target.files.contains("share/cupack/p/sm_86z/m.fatbin"));
  const Manifest new_kind = read_manifest(manifest_with("static", "novel"));
  EXPECT_FALSE(new_kind.modules.contains("h"));
  EXPECT_TRUE(new_kind.files.contains("lib/libh.a"));
}

TEST(Manifests, ThatNeedANewerCupackSaySo) {
  EXPECT_TRUE(is_bad_manifest(manifest_with(R"("schema": 1)", R"("schema": 2)"), "has schema 2"));
  EXPECT_TRUE(is_bad_manifest(manifest_with(R"("requires": [])", R"("requires": ["x"])"),
                              "it requires 'x'"));
}

TEST(Manifests, ThatAreWrongAreRefused) {
  EXPECT_TRUE(is_bad_manifest(manifest_with("include/p/", "../"), "not a plain relative"));
  EXPECT_TRUE(is_bad_manifest(manifest_with("include/p/config.h", "lib/libh.a"), "in two parts"));
  EXPECT_TRUE(is_bad_manifest(manifest_with(R"("path": "lib/)", R"("path": "x/)"), "not among"));
  EXPECT_TRUE(is_bad_manifest(manifest_with("abab", "ab"), "not a SHA-256 digest"));
  EXPECT_TRUE(is_bad_manifest(manifest_with("cu13", "cu 13"), "'cu 13' is not a valid name"));
}

TEST(InputsLocks, AreReadAndWrittenWhole) {
  const InputsLock lock = read_inputs_lock(test::corpus("inputs_lock/full"));
  EXPECT_EQ(lock.toolchain.value().cuda, "13.0.88");
  EXPECT_EQ(lock.modules.at("m").flags, Strings{"-O3"});
  EXPECT_TRUE(read_inputs_lock(write_inputs_lock(lock)) == lock);
}

TEST(InputsLocks, NameEachDifference) {
  const InputsLock before = read_inputs_lock(test::corpus("inputs_lock/full"));
  InputsLock after = before;
  after.settings["strip"] = "0";
  after.files["m.cu"] = {};
  EXPECT_EQ(differences(before, after, Comparison::exact),
            (Strings{"the setting 'strip' was '1' and is now '0'",
                     "the file 'm.cu' was abababababab and is now 000000000000"}));
}

TEST(InputsLocks, OfOtherTargetsMayListOtherFiles) {
  const InputsLock before = read_inputs_lock(test::corpus("inputs_lock/full"));
  InputsLock after = before;
  after.targets.erase(after.targets.begin());
  after.files.erase("m.cu");
  EXPECT_EQ(differences(before, after, Comparison::across_targets), Strings{});
  EXPECT_EQ(differences(before, after, Comparison::exact),
            (Strings{"the targets were compute_80, sm_90a and are now sm_90a",
                     "the file 'm.cu' is no longer used"}));
}

TEST(Layout, NamesAndPathsCannotLeaveTheTree) {
  EXPECT_TRUE(is_valid_name("_a-1.b"));
  for (const char* name : {"", ".", "-a", "a/b", "a+b", "é"}) {
    EXPECT_FALSE(is_valid_name(name)) << name;
  }
  EXPECT_TRUE(is_valid_path("a b/..c"));
  for (const char* path : {"", "/a", "a/", "a//b", "a/./b", "a/../b", "a\\b", "a\n"}) {
    EXPECT_FALSE(is_valid_path(path)) << path;
  }
}

TEST(VersionOrder, ComparesNumbersAsNumbers) {
  const Strings order{"1.9",   "1.10-rc.2",    "1.10-rc.10",
                      "v1.10", "1.10+build.2", "1.99999999999999999999"};
  for (std::size_t i = 1; i < order.size(); ++i) {
    EXPECT_TRUE(is_older(order[i - 1], order[i])) << order[i];
    EXPECT_FALSE(is_older(order[i], order[i - 1])) << order[i];
  }
  EXPECT_FALSE(is_older("1.10", "1.10.0"));
  EXPECT_FALSE(is_older("1.10.0", "1.10"));
}

} // namespace
} // namespace cupack::package
