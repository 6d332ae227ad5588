#include "release/pack.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "support/trees.hpp"
#include "uses/lock.hpp"
#include "uses/requirements.hpp"
#include "uses/sync.hpp"

namespace cupack::uses {
namespace {

using base::ErrorKind;
using base::Strings;
using test::refuses;

TEST(LockFileText, RefusesAMergeConflictAndADuplicatePin) {
  EXPECT_TRUE(refuses([&] { read_lock_file("{\n<<<<<<< HEAD\n"); }, ErrorKind::usage,
                      "unresolved merge conflict"));
  EXPECT_TRUE(refuses(
      [&] {
        read_lock_file(write_lock_file({.packages = {{"demo", {"1.0", {Pin{}, Pin{}}}}}}));
      },
      ErrorKind::usage, "pinned twice"));
}

TEST(Requirements, OneErrorListsEveryFault) {
  const auto manifest = test::demo("80", {test::kernel("copy")});
  const recipe::Use use{.abi = 2, .modules = {"m", "n"}, .exports = {"copy", "gemm"}};
  EXPECT_TRUE(refuses(
      [&] {
        check_requirements({{&use, &manifest}}, target::parse_targets("86 90"));
      },
      ErrorKind::failed,
      "recipe:\n  demo-1.0 has abi 1, not 2\n  demo-1.0 has no module 'n'\n"
      "  demo-1.0 does not export 'gemm'\n  demo-1.0 has nothing that runs on sm_90\n"));
}

TEST(Requirements, TwoPackagesMayNotDefineOneSymbol) {
  package::Manifest a{.name = "a", .version = "1"};
  package::Manifest b{.name = "b", .version = "1"};
  test::add_library(a, "a", {"_init", "gemm"});
  test::add_library(b, "b", {"_init", "gemm"});
  const recipe::Use use_a;
  const recipe::Use use_b;
  EXPECT_TRUE(refuses(
      [&] {
        check_requirements({{&use_a, &a}, {&use_b, &b}}, {});
      },
      ErrorKind::failed, "recipe:\n  both a-1 and b-1 define the symbol 'gemm'\n"));
}

/// A recipe that uses demo 1.0, which is published in the folder "site".
class Consumer : public testing::Test {
protected:
  Consumer() { publish(test::demo(), key); }

  void publish(const package::Manifest& manifest, const release::SecretKey& signer) const {
    test::write_tree(folder / "tree", manifest);
    release::pack(release::Source::open(folder / "tree", package::Trust::anyone()), folder / "site",
                  {.key = signer, .split = true});
  }
  LockFile run_lock(const Strings& update = {}) {
    folder.write("cupack.lock",
                 write_lock_file(lock(project, load_lock_file(folder.path()).value_or(LockFile()),
                                      update, {}, reporter)));
    return load_lock_file(folder.path()).value();
  }
  install::Outcome run_sync(const SyncOptions& options = {}) {
    return sync(project, folder / "prefix", options, reporter).packages.at(0);
  }

  test::TestFolder folder;
  base::Reporter reporter;
  release::SecretKey key = release::SecretKey::generate();
  recipe::Recipe project{.root = folder.path(),
                         .uses = {{"demo", "1.0", "site", {key.public_key().text()}}}};
};

TEST_F(Consumer, PinsTheManifestAndItsSigner) {
  const auto pin = run_lock().packages.at("demo").pins.at(0);
  EXPECT_EQ(pin.manifest, base::Sha256::of(folder.read("tree/share/cupack/demo/manifest.json")));
  EXPECT_EQ(pin.signer.value().text(), key.public_key().text());
}

TEST_F(Consumer, MustListAKey) {
  project.uses[0].keys.clear();
  EXPECT_TRUE(refuses([&] { run_lock(); }, ErrorKind::usage, "[uses.demo] lists no keys"));
}

TEST_F(Consumer, RefusesNewContentsUnderAPinnedVersionUntilUpdated) {
  run_lock();
  publish(test::demo("86"), key);
  EXPECT_TRUE(refuses([&] { run_lock(); }, ErrorKind::untrusted, "cupack lock --update demo"));
  EXPECT_TRUE(
      refuses([&] { run_sync(); }, ErrorKind::untrusted, "other contents than cupack.lock pins"));
  run_lock({"demo"});
  EXPECT_EQ(run_sync().parts, (package::Parts{"common", "dev", "sm_86"}));
}

TEST_F(Consumer, AcceptsANewSignerOnceTheOldKeyIsRemoved) {
  run_lock();
  const auto next = release::SecretKey::generate();
  publish(test::demo(), next);
  project.uses[0].keys.push_back(next.public_key().text());
  EXPECT_TRUE(refuses([&] { run_lock(); }, ErrorKind::untrusted, "is now signed by key"));
  project.uses[0].keys = {next.public_key().text()};
  EXPECT_EQ(run_lock().packages.at("demo").pins.at(0).signer.value().text(),
            next.public_key().text());
}

TEST_F(Consumer, CannotSyncWithoutACurrentLock) {
  EXPECT_TRUE(refuses([&] { run_sync(); }, ErrorKind::failed, "run 'cupack lock' first"));
  run_lock();
  project.uses[0].version = "1.1";
  EXPECT_TRUE(refuses([&] { run_sync(); }, ErrorKind::failed, "does not pin demo 1.1"));
}

TEST_F(Consumer, FetchesOnlyThePartsThatItLacks) {
  run_lock();
  const SyncOptions options{{.targets = target::parse_targets("90")}};
  folder.remove("site/demo-1.0-sm_80.tar.zst");
  EXPECT_EQ(run_sync(options).parts, (package::Parts{"common", "dev", "sm_90"}));
  folder.remove("site");
  EXPECT_FALSE(run_sync(options).changed);
}

TEST_F(Consumer, InstallsNothingIfAnArchiveIsDamaged) {
  run_lock();
  folder.write("site/demo-1.0-sm_90.tar.zst", "damaged");
  EXPECT_TRUE(refuses([&] { run_sync(); }, ErrorKind::untrusted, "is not the archive that"));
  EXPECT_FALSE(folder.has("prefix"));
}

TEST_F(Consumer, ChoosesAmongSeveralVariants) {
  project.uses[0].variants = {"cu12", "cu13"};
  for (const auto& variant : project.uses[0].variants) {
    auto manifest = test::demo();
    manifest.variant = variant;
    publish(manifest, key);
  }
  run_lock();
  EXPECT_TRUE(refuses([&] { run_sync(); }, ErrorKind::usage, "one of cu12, cu13"));
  EXPECT_EQ(run_sync({.variants = {"cu13"}}).head.manifest.variant, "cu13");
}

} // namespace
} // namespace cupack::uses
