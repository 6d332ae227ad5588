#include "install/install.hpp"
#include "release/pack.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "support/trees.hpp"

namespace cupack::install {
namespace {

using base::ErrorKind;
using base::Strings;
using test::refuses;

using package::Parts;

TEST(PartSelection, TakesTheBestImageForEachTarget) {
  const auto manifest = test::demo("sm_80 sm_90 compute_90");
  const auto parts_for = [&](const char* targets) {
    return select_parts(manifest, {"common", "dev", "sm_80", "sm_90", "compute_90"},
                        {target::parse_targets(targets)});
  };
  EXPECT_EQ(parts_for("86"), (Parts{"common", "dev", "sm_80"}));
  EXPECT_EQ(parts_for("120"), (Parts{"common", "compute_90", "dev"}));
  EXPECT_TRUE(refuses([&] { parts_for("75"); }, ErrorKind::failed, "has nothing for sm_75"));
}

TEST(PartSelection, TellsAMissingPartFromAnUnknownOne) {
  EXPECT_TRUE(refuses([&] { select_parts(test::demo(), {"common"}, {.parts = Parts{"sm_90"}}); },
                      ErrorKind::failed, "also give demo-1.0-sm_90.tar.zst"));
  EXPECT_TRUE(refuses([&] { select_parts(test::demo(), {"common"}, {.parts = Parts{"docs"}}); },
                      ErrorKind::failed, "has no part 'docs'"));
}

class Installing : public testing::Test {
protected:
  release::Source built(const package::Manifest& manifest) const {
    test::write_tree(folder / manifest.name, manifest);
    return release::Source::open(folder / manifest.name, package::Trust::anyone());
  }
  release::Source signed_by(const release::SecretKey& key) const {
    release::pack(built(test::demo()), folder / "dist", {.key = key});
    return release::Source::open(folder / "dist/demo-1.0.tar.zst", {{key.public_key()}});
  }
  Outcome put(const release::Source& source, const InstallOptions& options = {}) {
    return install({source}, folder / "prefix", options, reporter).at(0);
  }

  test::TestFolder folder;
  base::Reporter reporter;
};

TEST_F(Installing, AgainChangesNothingButRepairsDamage) {
  const auto source = built(test::demo());
  EXPECT_TRUE(put(source).changed);
  EXPECT_FALSE(put(source).changed);
  folder.write("prefix/share/cupack/demo/sm_80/m.fatbin", "damaged");
  EXPECT_TRUE(put(source).changed);
  EXPECT_EQ(folder.read("prefix/share/cupack/demo/sm_80/m.fatbin"),
            "share/cupack/demo/sm_80/m.fatbin");
}

TEST_F(Installing, TheSameBuildKeepsItsPartsAndGainsMore) {
  const auto source = built(test::demo());
  put(source, {{.parts = Parts{"sm_80"}}});
  EXPECT_EQ(put(source, {{.parts = Parts{"sm_90"}}}).parts, (Parts{"common", "sm_80", "sm_90"}));
}

TEST_F(Installing, AnUpgradeRemovesOldFilesAndADowngradeMustBeAllowed) {
  auto newer = test::demo("90");
  newer.version = "1.1";
  put(built(test::demo()));
  EXPECT_EQ(put(built(newer)).previous_version, "1.0");
  EXPECT_FALSE(folder.has("prefix/share/cupack/demo/sm_80"));
  EXPECT_TRUE(refuses([&] { put(built(test::demo())); }, ErrorKind::failed, "--allow-downgrade"));
  EXPECT_EQ(put(built(test::demo()), {.allow_downgrade = true}).previous_version, "1.1");
}

TEST_F(Installing, AnotherSignerMustBeAllowed) {
  put(signed_by(release::SecretKey::generate()));
  const auto other = signed_by(release::SecretKey::generate());
  EXPECT_TRUE(refuses([&] { put(other); }, ErrorKind::failed, "--allow-signer-change"));
  EXPECT_TRUE(put(other, {.allow_signer_change = true}).changed);
}

TEST_F(Installing, AForeignFileStopsEveryPackage) {
  folder.write("prefix/include/demo/config.h", "mine");
  const std::vector sources{built({.name = "other", .version = "1"}), built(test::demo())};
  EXPECT_TRUE(refuses([&] { install(sources, folder / "prefix", {}, reporter); }, ErrorKind::failed,
                      "belongs to no package"));
  EXPECT_EQ(folder.list("prefix"), Strings{"include"});
}

TEST_F(Installing, LibrariesForAnotherMachineMustBeAllowed) {
  auto manifest = test::demo();
  test::add_library(manifest, "h");
  manifest.host->arch = "vax";
  EXPECT_TRUE(
      refuses([&] { put(built(manifest)); }, ErrorKind::failed, "its libraries are for vax"));
  put(built(manifest), {.allow_foreign_host = true});
  EXPECT_TRUE(folder.has("prefix/lib/libh.a"));
}

TEST_F(Installing, RemovalTakesOnlyThePackagesFiles) {
  put(built(test::demo()));
  folder.write("prefix/include/demo/mine.h");
  Update update(folder / "prefix");
  EXPECT_TRUE(refuses([&] { update.remove("other"); }, ErrorKind::failed, "it holds demo"));
  update.remove("demo");
  update.commit();
  EXPECT_EQ(folder.list("prefix/include/demo"), Strings{"mine.h"});
  EXPECT_FALSE(folder.has("prefix/share/cupack/demo"));
}

} // namespace
} // namespace cupack::install
