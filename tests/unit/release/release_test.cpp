#include "archive/tar.hpp"
#include "base/scratch.hpp"
#include "release/address.hpp"
#include "release/file_names.hpp"
#include "release/open.hpp"
#include "release/pack.hpp"
#include "release/publish.hpp"
#include "release/spdx.hpp"
#include "release/transfers.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "support/trees.hpp"
#include "unit/samples.hpp"

namespace cupack::release {
namespace {

using base::ErrorKind;
using base::Strings;
using test::refuses;

std::string no_password() { throw base::failure("a password was asked for"); }

/// An unsigned tree in "tree", and a key to sign it with.
class Releasing : public testing::Test {
protected:
  Releasing() { test::write_tree(folder / "tree", test::demo()); }

  Source open(std::string_view name, const package::Trust& trust = package::Trust::anyone()) const {
    return Source::open(folder / name, trust);
  }
  Index pack_into(std::string_view name, const PackOptions& options = {}) const {
    return pack(open("tree"), folder / name, options);
  }
  /// Opens and verifies an archive of the tree's manifest and one more file.
  void verify_with_entry(const std::string& name, std::string_view bytes) const {
    std::string file;
    archive::TarWriter tar(1, [&](std::string_view piece) { file += piece; });
    const auto manifest = folder.read("tree/share/cupack/demo/manifest.json");
    tar.begin_file("demo-1.0/share/cupack/demo/manifest.json", manifest.size(), false);
    tar.write(manifest);
    tar.begin_file(name, bytes.size(), false);
    tar.write(bytes);
    tar.finish();
    folder.write("made.tar.zst", file);
    open("made.tar.zst").verify();
  }
  bool publish_from(std::string_view name) {
    return publish(folder / name, *Store::open("site", folder.path(), Access::write), reporter)
        .at(0)
        .changed;
  }

  test::TestFolder folder;
  test::RecordingReporter reporter;
  SecretKey key = SecretKey::generate();
};

TEST_F(Releasing, ASavedKeyIsPrivateAndNeverOverwritten) {
  key.save(folder / "a.key", folder / "a.pub");
  EXPECT_EQ(SecretKey::parse(folder.read("a.key"), no_password).public_key().text(),
            package::PublicKey::read(folder / "a.pub").text());
  EXPECT_EQ(std::filesystem::status(folder / "a.key").permissions(), std::filesystem::perms(0600));
  EXPECT_TRUE(refuses([&] { key.save(folder / "a.key", folder / "b.pub"); }, ErrorKind::failed,
                      "never overwritten"));
  EXPECT_TRUE(refuses([&] { SecretKey::parse(folder.read("a.pub"), no_password); },
                      ErrorKind::usage, "it is a public key"));
}

TEST_F(Releasing, SigningLaterGivesTheSameBytes) {
  pack_into("unsigned");
  EXPECT_EQ(write_index(pack(open("unsigned/demo-1.0.tar.zst"), folder / "later", {.key = key})),
            write_index(pack_into("at-once", {.key = key})));
}

TEST_F(Releasing, OnlyTheSignersKeyOpensAnArchive) {
  pack_into("dist", {.key = key});
  EXPECT_EQ(open("dist/demo-1.0.tar.zst", {{key.public_key()}}).verify(),
            (package::Parts{"common", "dev", "sm_80", "sm_90"}));
  EXPECT_TRUE(
      refuses([&] { open("dist/demo-1.0.tar.zst", {{SecretKey::generate().public_key()}}); },
              ErrorKind::untrusted, "signed by"));
}

TEST_F(Releasing, ASplitReleaseOpensWithThePartsThatAreThere) {
  pack_into("dist", {.split = true});
  folder.remove("dist/demo-1.0-sm_80.tar.zst");
  const auto source = open("dist/demo-1.0.index.json");
  EXPECT_EQ(source.extract({"sm_90"}, folder / "out"), (package::Parts{"common", "dev", "sm_90"}));
  EXPECT_EQ(folder.list("out/share/cupack/demo"), Strings{"sm_90"});
  EXPECT_TRUE(refuses([&] { pack(source, folder / "again", {}); }, ErrorKind::failed,
                      "its part sm_80 is not there"));
}

TEST_F(Releasing, ADamagedTreeLeavesNoArchive) {
  folder.write("tree/share/cupack/demo/sm_90/m.fatbin", "damaged");
  EXPECT_TRUE(refuses([&] { pack_into("dist"); }, ErrorKind::untrusted, "sm_90/m.fatbin"));
  EXPECT_EQ(folder.list("dist"), Strings{});
}

TEST_F(Releasing, AnArchiveMayHoldOnlyWhatItsManifestLists) {
  EXPECT_TRUE(refuses([&] { verify_with_entry("demo-1.0/extra", "x"); }, ErrorKind::untrusted,
                      "is not listed"));
  EXPECT_TRUE(refuses([&] { verify_with_entry("demo-1.0/../extra", "x"); }, ErrorKind::untrusted,
                      "not a plain relative"));
  EXPECT_TRUE(refuses([&] { verify_with_entry("demo-1.0/include/demo/config.h", "x"); },
                      ErrorKind::untrusted, "config.h"));
}

TEST_F(Releasing, AnArchiveCannotPassForAnotherVersion) {
  pack_into("dist");
  base::rename_path(folder / "dist/demo-1.0.tar.zst", folder / "demo-1.0.1.tar.zst");
  EXPECT_TRUE(refuses([&] { open("demo-1.0.1.tar.zst"); }, ErrorKind::untrusted,
                      "named as another release"));
}

TEST_F(Releasing, AnIndexMayNameOnlyItsOwnFiles) {
  auto index = pack_into("dist");
  EXPECT_TRUE(read_index(write_index(index)).archives == index.archives);
  index.archives[0].name = "demo-1.0/../x";
  EXPECT_TRUE(refuses([&] { read_index(write_index(index)); }, ErrorKind::untrusted,
                      "is no file of demo-1.0"));
}

TEST_F(Releasing, TheSbomListsEachInputsDigest) {
  test::write_tree(folder / "tree", test::demo(), {.files = {{"k.cu", base::Sha256::of("")}}});
  pack_into("dist", {.sbom = true});
  const auto sbom = base::Json::parse(folder.read("dist/demo-1.0.cdx.json"));
  const auto& file = sbom.at("components").items().at(0);
  EXPECT_EQ(file.at("name").string(), "k.cu");
  EXPECT_EQ(file.at("hashes").items().at(0).at("content").string().substr(0, 8), "e3b0c442");
}

TEST_F(Releasing, PublishingIsRepeatableButNeverReplaces) {
  pack_into("dist");
  EXPECT_TRUE(publish_from("dist"));
  EXPECT_EQ(reporter.warnings, Strings{"demo-1.0 is not signed"});
  EXPECT_EQ(folder.list("site"), (Strings{"demo-1.0.index.json", "demo-1.0.tar.zst"}));
  EXPECT_FALSE(publish_from("dist"));
  pack_into("dist", {.key = key});
  EXPECT_TRUE(refuses([&] { publish_from("dist"); }, ErrorKind::failed,
                      "already exists with other contents"));
}

TEST_F(Releasing, ADamagedReleaseIsNotPublished) {
  pack_into("dist");
  folder.write("dist/demo-1.0.tar.zst", "damaged");
  EXPECT_TRUE(refuses([&] { publish_from("dist"); }, ErrorKind::untrusted,
                      "not the file that its index lists"));
  EXPECT_FALSE(folder.has("site"));
}

TEST_F(Releasing, ATreeThatIsReplacedDuringAPackIsNotTakenForDamage) {
  for (const char* targets : {"80", "80 86"}) {
    const auto source = open("tree");
    test::write_tree(folder / "tree", test::demo(targets));
    EXPECT_THROW(pack(source, folder / "dist", {}), package::Replaced) << targets;
  }
}

TEST_F(Releasing, AnIndexThatAKilledPackHadYetToWriteIsPassedOver) {
  pack_into("dist");
  std::filesystem::create_symlink(".cupack-transaction/current/demo-2.index.json",
                                  folder / "dist/demo-2.index.json");
  EXPECT_TRUE(publish_from("dist"));
}

TEST_F(Releasing, PublishingRemovesWhatKilledPublishersLeft) {
  const auto leave = [&](const std::string& version, const std::string& machine) {
    auto manifest = test::demo();
    manifest.version = version;
    test::write_tree(folder / "tree", manifest);
    const auto index = pack_into("site");
    const auto pending = "site/.cupack-pending-" + machine + "-" + version;
    folder.write(pending, write_index(index));
    folder.remove("site/" + index.file_name());
    return pending;
  };
  pack_into("dist");
  leave("2", base::machine_tag());
  leave("3", base::machine_tag());
  pack_into("site"); // As if cupack 1.0 had finished it.
  leave("4", "busy");
  std::filesystem::last_write_time(folder / leave("5", "gone"),
                                   std::filesystem::file_time_type::clock::now() -
                                       std::chrono::hours(25));
  folder.write("site/.cupack-pending-" + base::machine_tag() + "-damaged", "{");
  publish_from("dist");
  EXPECT_EQ(folder.list("site"),
            (Strings{".cupack-pending-busy-4", "demo-1.0.index.json", "demo-1.0.tar.zst",
                     "demo-3.index.json", "demo-3.tar.zst", "demo-4.tar.zst"}));
}

TEST_F(Releasing, ARelocatableImageNeedsADriverAsNewAsItsToolkit) {
  auto manifest = test::demo("sm_80");
  manifest.toolkit = "12.8.93";
  auto& module = manifest.modules["m"];
  module.images[0].min_driver = {12, 0}; // As cupack 1.0 wrote it.
  const auto write = [&] {
    tree::TreeWriter writer(folder / "tree", "demo");
    writer.add(module.images[0].path, "sm_80", test::corpus("cubin/12.9-sm_80"));
    writer.commit(manifest, {});
  };
  const auto floor_in = [&](std::string_view name) {
    const auto examined = examine_package(folder / name, reporter);
    return examined.manifest.modules.at("m").images[0].min_driver.text();
  };
  write();
  EXPECT_EQ(floor_in("tree"), "12.0");
  module.kind = package::ModuleKind::relocatable;
  write();
  EXPECT_EQ(floor_in("tree"), "12.9");
  pack_into("dist", {.split = true});
  EXPECT_EQ(floor_in("dist/demo-1.0.index.json"), "12.9");
  EXPECT_EQ(floor_in("dist/demo-1.0-common.tar.zst"), "12.8");
}

TEST(ArchiveNames, ChangeOnlyWhereTheyWouldBeAnotherReleases) {
  for (const std::string stem : {"p-1.0", "p-1.0-rc1", "p-1.0-all", "p-1.0.dev", "p-1-90"}) {
    EXPECT_EQ(archive_name(stem, std::nullopt), stem + ".tar.zst");
  }
  for (const std::string stem : {"p-1.0-dev", "p-1.0-sm_90", "p-1.0-dev-all", "p-common"}) {
    EXPECT_EQ(archive_name(stem, std::nullopt), stem + "-all.tar.zst");
  }
  EXPECT_EQ(archive_name("p-1.0-dev", "dev"), "p-1.0-dev-dev.tar.zst");
}

TEST_F(Releasing, PackingLeavesAnotherReleasesFilesAlone) {
  auto manifest = test::demo();
  manifest.version = "1.0-dev";
  test::write_tree(folder / "tree", manifest);
  auto old = pack_into("dist");
  old.archives.at(0).name = "demo-1.0-dev.tar.zst"; // As cupack 1.0 named it.
  folder.write("dist/" + old.file_name(), write_index(old));
  test::write_tree(folder / "tree", test::demo());
  EXPECT_TRUE(
      refuses([&] { pack_into("dist", {.split = true}); }, ErrorKind::failed, "another release"));

  manifest.version = "1.0-cu13";
  test::write_tree(folder / "tree", manifest);
  pack_into("dist");
  manifest.version = "1.0";
  manifest.variant = "cu13";
  test::write_tree(folder / "tree", manifest);
  EXPECT_TRUE(refuses([&] { pack_into("dist"); }, ErrorKind::failed, "another release"));
}

TEST_F(Releasing, FilesThatGitHubRenamedAreFound) {
  auto manifest = test::demo();
  manifest.version = "1.0~rc1";
  test::write_tree(folder / "tree", manifest);
  pack_into("dist");
  for (const auto& name : folder.list("dist")) {
    base::rename_path(folder / "dist" / name, folder / "dist" / as_github_names_it(name));
  }
  EXPECT_EQ(open("dist/demo-1.0.rc1.index.json").verify().size(), 4);
  const auto store = Store::open("dist", folder.path());
  EXPECT_TRUE(store->read_index(release_id("demo", "1.0~rc1", std::nullopt)));
  EXPECT_FALSE(store->read_index(release_id("demo", "1~0~rc1", std::nullopt)));
  EXPECT_TRUE(refuses([] { check_file_name("p-1.0.1.tar.zst", {.name = "p", .version = "1.0~1"}); },
                      ErrorKind::untrusted, "named as another release"));
}

TEST(Addresses, NameAFileOrATag) {
  const auto web = Address::parse("https://a.test/x/p-1%2B2.index.json?sig=a/b");
  EXPECT_EQ(web.store, "https://a.test/x?sig=a/b");
  EXPECT_EQ(web.name, "p-1+2.index.json");
  const auto registry = Address::parse("oci://a.test:5000/team/p:1.0-cu13");
  EXPECT_EQ(registry.store, "oci://a.test:5000/team");
  EXPECT_EQ(registry.name, "p");
  EXPECT_EQ(registry.tag, "1.0-cu13");
  for (const char* url :
       {"oci://a.test:5000", "oci://a.test/p", "oci://a.test/p:", "https://a.test/x/",
        "https://p.index.json", "https://a.test/a%2Fb.tar.zst", "ftp://a.test/p.tar.zst"}) {
    EXPECT_TRUE(refuses([&] { Address::parse(url); }, ErrorKind::usage, "not a release's address"))
        << url;
  }
}

TEST(Registries, TakeOnlySomeNames) {
  const auto store = Store::open("oci://a.test/team", "");
  for (const char* name : {"Flash--attn", "a__b", "a.b_c"}) {
    EXPECT_EQ(store->describe({name, "1"}), "oci://a.test/team/" + base::lower(name) + ":1");
  }
  for (const char* name : {"_C", "a_", "a..b", "a___b", "a-_b"}) {
    EXPECT_TRUE(refuses(
        [&] {
          store->describe({name, "1"});
        },
        ErrorKind::usage, "repository's name"));
  }
}

TEST(Licences, AreExpressionsOnlyInSpdxsGrammar) {
  for (const char* text :
       {"MIT", "mit OR Apache-2.0", "(GPL-2.0-or-later AND BSD-3-Clause) OR MPL-1.1+",
        "Apache-2.0 WITH LLVM-exception", "LicenseRef-NVIDIA"}) {
    EXPECT_TRUE(is_spdx_expression(text)) << text;
  }
  for (const char* text :
       {"", "BSD", "Proprietary", "MIT License", "MIT OR", "(MIT", "MIT)", "MIT-only",
        "MIT WITH MIT", "(MIT) WITH LLVM-exception", "LicenseRef-"}) {
    EXPECT_FALSE(is_spdx_expression(text)) << text;
  }
}

TEST_F(Releasing, TheSbomGivesFreeTextAsALicencesName) {
  auto manifest = test::demo();
  manifest.license = "See LICENSE.txt";
  test::write_tree(folder / "tree", manifest);
  pack_into("dist", {.sbom = true});
  const auto sbom = base::Json::parse(folder.read("dist/demo-1.0.cdx.json"));
  EXPECT_EQ(sbom.at("metadata").at("component").at("licenses"),
            base::Json::parse(R"([{"license": {"name": "See LICENSE.txt"}}])"));
}

} // namespace
} // namespace cupack::release
