// From a key to the files of a tree.
#include "package/places.hpp"
#include "package/tree.hpp"
#include "support/errors.hpp"
#include "unit/samples.hpp"

#include <sys/stat.h>

namespace cupack::package {
namespace {

using test::refuses;
constexpr auto untrusted = base::ErrorKind::untrusted;
constexpr auto usage = base::ErrorKind::usage;

/// The archive that cupack 1.0.0 released, with its signature.
class Signatures : public testing::Test {
protected:
  const std::string archive = test::sample_path("fixtures/1.0.0/release/fixture-1.0.0.tar.zst");
  const std::string contents = base::read_file(archive);
  const std::string signature = base::read_file(archive + ".minisig");
  const PublicKey signer = PublicKey::read(test::sample_path("fixtures/1.0.0/fixture.pub"));
  const PublicKey stranger = PublicKey::parse(test::corpus("minisign/public-key"));
};

TEST_F(Signatures, NameTheTrustedKeyThatMadeThem) {
  EXPECT_EQ(check_signature(contents, signature, {{stranger, signer}}).value().id.text(),
            "AF47282237E32F23");
  EXPECT_EQ(Signature::parse(signature).text(), signature);
}

TEST_F(Signatures, CoverTheContentsAndTheComment) {
  const std::string renamed = base::replace_all(signature, "file:", "FILE:");
  EXPECT_TRUE(refuses([&] { check_signature(contents + 'x', signature, {{signer}}); }, untrusted,
                      "does not match"));
  EXPECT_TRUE(refuses([&] { check_signature(contents, renamed, {{signer}}); }, untrusted,
                      "does not match"));
}

TEST_F(Signatures, ByAnotherKeyAreRefusedEvenIfUnsignedIsAllowed) {
  EXPECT_TRUE(refuses(
      [&] {
        check_signature(contents, signature, {{stranger}, true});
      },
      untrusted, "not trusted (trusted: 82497E983A8BA47C)"));
  EXPECT_FALSE(check_signature(contents, std::nullopt, {{stranger}, true}));
  EXPECT_FALSE(check_signature(contents, signature, Trust::anyone()));
}

TEST_F(Signatures, AreCheckedBeforeTheManifestIsParsed) {
  EXPECT_TRUE(refuses([&] { authenticate("{", {}, {{signer}}); }, untrusted, "is not signed"));
  EXPECT_TRUE(refuses([&] { authenticate("{", signature.substr(0, 200), {{signer}}); }, untrusted,
                      "the signature is damaged"));
}

TEST(PublicKeys, AreReadHoweverTheyWereSaved) {
  const std::string line = "RWR8pIs6mH5JguaW8n4ccHr3RIkYs7dcUaWhgCplyx67mtLBZsPpRg7d";
  for (const std::string& text :
       {line, test::corpus("minisign/public-key-utf16"),
        line.substr(0, 30) + "\r\n  " + line.substr(30), "untrusted comment: joined " + line}) {
    EXPECT_EQ(PublicKey::parse(text).text(), line);
  }
  EXPECT_TRUE(refuses([&] { PublicKey::parse(line + '\n' + line); }, usage, "not one minisign"));
  EXPECT_TRUE(refuses([] { PublicKey::parse(test::corpus("secret_key/zeros")); }, usage,
                      "it is a secret key"));
}

TEST(Places, AreOnlyThePackagesOwn) {
  const auto refuses_path = [](const std::string& path, std::string_view words) {
    Manifest manifest = read_manifest(test::corpus("manifest/full"));
    manifest.files[path] = {};
    return refuses([&] { check_places(manifest); }, untrusted, words);
  };
  EXPECT_NO_THROW(check_places(read_manifest(test::corpus("manifest/full"))));
  for (const char* path : {"bin/tool", "include/pq/a.h", "lib/sub/liba.so", "lib/pkgconfig/q.pc"}) {
    EXPECT_TRUE(refuses_path(path, "outside the package's own places")) << path;
  }
  EXPECT_TRUE(refuses_path("include/p/config.h/a", "whose folder is a file"));
  EXPECT_TRUE(refuses_path("include/p/.cupack-tmp", "reserved"));
  EXPECT_TRUE(refuses_path("share/cupack/p/manifest.json", "cannot hold a digest"));
}

TEST(Identity, MustBeWhatWasAskedFor) {
  const Manifest manifest{.name = "p", .version = "1", .variant = "cu13", .abi = 2};
  EXPECT_NO_THROW(check_identity(manifest, {"p", "1", "cu13", 2}));
  EXPECT_TRUE(refuses([&] { check_identity(manifest, {.abi = 3}); }, untrusted,
                      "abi is '2', but '3' was asked for"));
  EXPECT_TRUE(refuses([&] { check_identity(manifest, {.variant = ""}); }, untrusted,
                      "variant is 'cu13', but none was asked for"));
}

/// An unsigned package "p" whose dev part has two headers.
class Trees : public testing::Test {
protected:
  Trees() {
    for (const char* path : {"include/p/a.h", "include/p/b.h"}) {
      base::write_file(root / path, "abc");
      manifest.files[path] = {base::Sha256::of("abc"), 3, false, "dev"};
    }
    base::write_file(root / "share/cupack/p/manifest.json", write_manifest(manifest));
  }

  const base::TempFolder folder;
  const base::Path root = folder.path();
  Manifest manifest{.name = "p", .version = "1"};
};

TEST_F(Trees, WithSeveralPackagesNeedOneNamed) {
  EXPECT_EQ(locate(root).name, "p");
  base::write_file(root / "share/cupack/q/manifest.json", "");
  EXPECT_TRUE(refuses([&] { locate(root); }, usage, "several packages: p, q"));
  EXPECT_EQ(locate(root / "share/cupack/q").root, root);
  EXPECT_TRUE(refuses([&] { locate(root / "include"); }, usage, "holds no package"));
}

TEST_F(Trees, RefuseAManifestUnderAnotherName) {
  EXPECT_TRUE(load_manifest({root, "p"}, Trust::anyone()).manifest == manifest);
  base::rename_path(root / "share/cupack/p", root / "share/cupack/q");
  EXPECT_TRUE(refuses(
      [&] {
        load_manifest({root, "q"}, Trust::anyone());
      },
      untrusted, "name is 'p', but 'q'"));
}

TEST_F(Trees, MayLackAWholePartButNotHalfOfOne) {
  EXPECT_EQ(present_parts(root, manifest), (Parts{"common", "dev"}));
  std::filesystem::remove(root / "include/p/a.h");
  EXPECT_TRUE(refuses([&] { present_parts(root, manifest); }, untrusted, "dev is incomplete"));
  std::filesystem::remove(root / "include/p/b.h");
  EXPECT_EQ(present_parts(root, manifest), Parts{"common"});
}

TEST_F(Trees, RefuseAChangedFile) {
  const auto read = [&] { return read_checked(root, manifest, "include/p/a.h"); };
  EXPECT_EQ(read(), "abc");
  base::write_file(root / "include/p/a.h", "abd");
  EXPECT_TRUE(refuses(read, untrusted, "does not match its SHA-256"));
  EXPECT_TRUE(refuses([&] { check_files(root, manifest, {"dev"}); }, untrusted, "SHA-256"));
  base::write_file(root / "include/p/a.h", "abcd");
  EXPECT_TRUE(refuses(read, untrusted, "has 4 bytes, but the manifest says 3"));
  std::filesystem::remove(root / "include/p/a.h");
  ::mkfifo((root / "include/p/a.h").c_str(), 0600);
  EXPECT_TRUE(refuses(read, untrusted, "not a regular file"));
}

TEST_F(Trees, RefuseAnUnlistedFile) {
  EXPECT_NO_THROW(check_nothing_unlisted(root, manifest));
  base::write_file(root / "share/cupack/p/sm_80/extra", "");
  EXPECT_TRUE(refuses([&] { check_nothing_unlisted(root, manifest); }, untrusted,
                      "'share/cupack/p/sm_80/extra' is not listed"));
}

} // namespace
} // namespace cupack::package
