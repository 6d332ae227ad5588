#include "cache/remote.hpp"
#include "cache/store.hpp"
#include "cache/upkeep.hpp"
#include "support/errors.hpp"
#include "support/fixtures.hpp"
#include "support/scripted_server.hpp"

namespace cupack::cache {
namespace {

using base::ErrorKind;
using base::Strings;
using test::refuses;

const Sha256 step_key = Sha256::of("step");
const Sha256 cubin = Sha256::of("cubin");
const Record compiled{.outputs = {{"image", cubin}}, .diagnostics = "a warning"};

TEST(EntryFile, IsRefusedWhenCutOrUnderAnotherKey) {
  const auto text = write_entry(step_key, {compiled});
  EXPECT_EQ(read_entry(step_key, text), Entry{compiled});
  EXPECT_FALSE(read_entry(Sha256::of("other"), text));
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_FALSE(read_entry(step_key, text.substr(0, size))) << size;
  }
}

TEST(EntryFile, KeepsTheNewestSixteenRecordsWithDistinctConditions) {
  Entry entry;
  for (int i = 0; i < 20; ++i) {
    add_record(entry, {{Sha256::of(std::to_string(i))}});
  }
  add_record(entry, {.reads = {Sha256::of("10")}, .diagnostics = "again"});
  ASSERT_EQ(entry.size(), 16);
  EXPECT_EQ(entry.front().diagnostics, "again");
  EXPECT_EQ(entry.back().reads[0], Sha256::of("4"));
}

TEST(CacheSize, TakesDecimalAndBinaryUnits) {
  EXPECT_EQ(parse_size("12"), 12);
  EXPECT_EQ(parse_size("500M"), 500'000'000);
  EXPECT_EQ(parse_size("2 GiB"), 2'147'483'648);
  for (const char* text : {"", "G", "1.5G", "-1", "99999999999T"}) {
    EXPECT_TRUE(refuses([&] { parse_size(text); }, ErrorKind::usage, "is not a size"));
  }
}

/// A local cache that holds one step.
class FilledCache : public testing::Test {
protected:
  FilledCache() {
    store.add_blob("cubin");
    store.add(step_key, compiled);
  }
  void offer_to(Remote& remote) {
    remote.upload(
        step_key, compiled, [&](const Sha256& digest) { return store.blob(digest); }, true);
  }

  test::TestFolder folder;
  test::TestFolder other;
  test::RecordingReporter reporter;
  Store store{folder.path(), reporter};
};

TEST_F(FilledCache, ReturnsWhatWasAdded) {
  EXPECT_EQ(store.entry(step_key), Entry{compiled});
  EXPECT_EQ(store.blob(cubin), "cubin");
  EXPECT_EQ(store.entry(Sha256::of("other")), Entry{});
}

TEST_F(FilledCache, ADamagedBlobIsAMissUntilItIsAddedAgain) {
  folder.write(blob_path(cubin), "cubiN");
  EXPECT_FALSE(store.blob(cubin));
  store.add_blob("cubin");
  EXPECT_EQ(store.blob(cubin), "cubin");
}

TEST_F(FilledCache, AFolderThatCannotBeWrittenCostsOneWarning) {
  other.write("file");
  Store broken(other / "file", reporter);
  broken.add_blob("cubin");
  broken.add(step_key, compiled);
  EXPECT_FALSE(broken.lock(step_key));
  EXPECT_EQ(reporter.warnings.size(), 1);
}

TEST_F(FilledCache, VerifyRemovesOnlyWhatIsDamaged) {
  folder.write(entry_path(step_key), "[]");
  const auto result = verify(folder.path());
  EXPECT_EQ(result.checked, 2);
  EXPECT_EQ(result.damaged, std::vector{folder / entry_path(step_key)});
  EXPECT_EQ(measure(folder.path()).bytes, 5);
}

TEST_F(FilledCache, CollectionEvictsTheOldestAndNoForeignFile) {
  folder.write("v1/blobs/notes.txt", "mine");
  const auto entry = folder / entry_path(step_key);
  std::filesystem::last_write_time(entry,
                                   std::filesystem::last_write_time(entry) - std::chrono::hours(1));
  const auto collection = collect_garbage(folder.path(), 5);
  EXPECT_EQ(collection.removed.entries, 1);
  EXPECT_EQ(collection.kept.blobs, 1);
  EXPECT_EQ(collect_garbage(folder.path(), 0).removed.bytes, 5);
  EXPECT_TRUE(folder.has("v1/blobs/notes.txt"));
}

TEST_F(FilledCache, ImportTakesOnlyCompleteRecords) {
  store.add(Sha256::of("incomplete"), {.outputs = {{"image", Sha256::of("lost")}}});
  const auto first = import_from(folder.path(), other.path());
  EXPECT_EQ(first.imported, 1);
  EXPECT_EQ(first.rejected, 1);
  EXPECT_EQ(import_from(folder.path(), other.path()).present, 1);
  EXPECT_TRUE(refuses([&] { import_from(folder / "v1", other.path()); }, ErrorKind::usage,
                      "is not a cupack cache"));
}

TEST_F(FilledCache, OnlyAWritableRemoteTakesAnOffer) {
  Remote reader(other.path(), false, reporter);
  offer_to(reader);
  EXPECT_EQ(other.list(""), Strings{});
  Remote writer(other.path(), true, reporter);
  offer_to(writer);
  EXPECT_EQ(reader.entry(step_key), Entry{compiled});
  EXPECT_EQ(reader.blob(cubin), "cubin");
}

TEST_F(FilledCache, ADamagedRemoteIsDroppedWithOneWarning) {
  folder.write(blob_path(cubin), "cubiN");
  Remote remote(folder.path(), false, reporter);
  EXPECT_FALSE(remote.blob(cubin));
  EXPECT_EQ(remote.entry(step_key), Entry{});
  EXPECT_EQ(reporter.warnings.size(), 1);
}

TEST_F(FilledCache, AWriterRepairsADamagedRemote) {
  other.write(blob_path(cubin), "cubiN");
  Remote remote(other.path(), true, reporter);
  EXPECT_FALSE(remote.blob(cubin));
  offer_to(remote);
  EXPECT_EQ(remote.blob(cubin), "cubin");
}

TEST_F(FilledCache, WhatAFailedBuildStoredCountsTowardsTheCap) {
  const test::ScopedVariable cap("CUPACK_CACHE_MAX_SIZE", "100");
  Store(other.path(), reporter).add_blob(std::string(1000, 'x'));
  EXPECT_EQ(measure(other.path()).blobs, 0);
}

TEST_F(FilledCache, ALockThatCannotBeOpenedDoesNotStopACollection) {
  base::make_folders(folder / locks_folder);
  std::filesystem::create_symlink("no/such/file", folder / locks_folder / step_key.hex());
  EXPECT_EQ(collect_garbage(folder.path(), 0).removed.blobs, 1);
}

Entry look_up(const std::string& reply, base::Reporter& reporter) {
  const test::ScriptedServer server({reply});
  return Remote(server.url, false, reporter).entry(step_key);
}

TEST_F(FilledCache, A403IsAMissUnlessItBlamesTheCredentials) {
  {
    const test::ScriptedServer server({test::reply("403 Forbidden", "<Code>AccessDenied</Code>"),
                                       test::reply("200 OK", "cubin")});
    Remote remote(server.url, false, reporter);
    EXPECT_EQ(remote.entry(step_key), Entry{});
    EXPECT_EQ(remote.blob(cubin), "cubin");
  }
  EXPECT_EQ(reporter.notes.size() + reporter.warnings.size(), 0);
  look_up(test::reply("403 Forbidden"), reporter);
  EXPECT_TRUE(base::contains(reporter.notes.at(0), "every look-up with HTTP 403"));
  look_up(test::reply("403 Forbidden", "<Code>ExpiredToken</Code>"), reporter);
  EXPECT_TRUE(base::contains(reporter.warnings.at(0), "HTTP 403"));
}

} // namespace
} // namespace cupack::cache
