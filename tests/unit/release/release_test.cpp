#include "archive/tar.hpp"
#include "release/pack.hpp"
#include "release/publish.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "support/trees.hpp"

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

} // namespace
} // namespace cupack::release
