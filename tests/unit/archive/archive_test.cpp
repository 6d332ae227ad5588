#include "archive/tar.hpp"
#include "support/errors.hpp"
#include "unit/samples.hpp"

#include <numeric>

namespace cupack::archive {
namespace {

using Contents = std::vector<std::pair<std::string, std::string>>;

std::string pack(const Contents& files) {
  std::string bytes;
  TarWriter writer(1, [&](std::string_view piece) { bytes += piece; });
  for (const auto& [name, data] : files) {
    writer.begin_file(name, data.size(), false);
    writer.write(data);
  }
  writer.finish();
  return bytes;
}

std::string compress(std::string_view data) {
  std::string bytes;
  Compressor compressor(1, [&](std::string_view piece) { bytes += piece; });
  compressor.write(data);
  compressor.finish();
  return bytes;
}

class Archives : public testing::Test {
protected:
  Contents unpack(std::string_view bytes) const {
    base::write_file(file, bytes);
    Contents files;
    TarReader reader(file);
    while (const auto entry = reader.next()) {
      files.emplace_back(entry->name, "");
      reader.read([&](std::string_view piece) { files.back().second += piece; });
    }
    return files;
  }

  /// The plain tar of one empty file, "a".
  std::string plain_tar() const {
    base::write_file(file, pack({{"a", ""}}));
    return std::string(Decompressor(file).next());
  }

  /// An archive whose one entry has that tar type flag.
  std::string with_type(char type) const {
    std::string tar = plain_tar();
    tar.at(156) = type;
    tar.at(157) = 'b'; // Where a link leads.
    tar.replace(148, 8, 8, ' ');
    std::snprintf(&tar[148], 8, "%06ho",
                  static_cast<unsigned short>(std::accumulate(&tar[0], &tar[512], 0)));
    return compress(tar);
  }

  testing::AssertionResult is_refused(std::string_view bytes, std::string_view words) const {
    return test::refuses([&] { unpack(bytes); }, base::ErrorKind::untrusted, words);
  }

  const base::TempFolder folder;
  const base::Path file = folder.path() / "a.tar.zst";
};

TEST_F(Archives, GiveBackTheirFilesInOrder) {
  const Contents files{{"z", "text"},
                       {"empty", ""},
                       {std::string(200, 'n') + "/long", "x"},
                       {"large", std::string(6'000'000, 'l')}};
  EXPECT_TRUE(unpack(pack(files)) == files);
}

TEST_F(Archives, RecordNoOwnerAndAFixedTime) {
  const std::string tar = plain_tar();
  EXPECT_EQ(tar.substr(100, 6), "000644");
  EXPECT_EQ(tar.substr(108, 6), "000000");
  EXPECT_EQ(tar.substr(136, 11), "07033241600"); // 2000-01-01, in octal.
}

TEST_F(Archives, OfTheFirstReleaseStillOpen) {
  const Contents files =
      unpack(base::read_file(test::sample_path("fixtures/1.0.0/release/fixture-1.0.0.tar.zst")));
  ASSERT_EQ(files.size(), 10);
  EXPECT_EQ(files[0].first, "fixture-1.0.0/share/cupack/fixture/manifest.json");
  EXPECT_EQ(files[0].second.size(), 2866);
}

TEST_F(Archives, CutAnywhereAreRefused) {
  const std::string whole = pack({{"a", "text"}});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_TRUE(is_refused(whole.substr(0, size), "cut short")) << size;
  }
}

TEST_F(Archives, WithAWrongChecksumOrBytesAfterTheEndAreRefused) {
  std::string bytes = pack({{"a", "text"}});
  EXPECT_TRUE(is_refused(bytes + "more bytes", "it is damaged"));
  bytes.back() ^= 1;
  EXPECT_TRUE(is_refused(bytes, "checksum"));
}

TEST_F(Archives, MustBeBothTarAndZstd) {
  EXPECT_TRUE(is_refused(plain_tar(), "not a .tar.zst archive"));
  EXPECT_TRUE(is_refused(compress(std::string(2000, 'x')), "not a .tar.zst archive"));
}

TEST_F(Archives, HoldOnlyFilesAndFolders) {
  EXPECT_EQ(unpack(with_type('5')).size(), 1);
  EXPECT_TRUE(is_refused(with_type('1'), "'a' is a link"));
  EXPECT_TRUE(is_refused(with_type('2'), "'a' is a link"));
  EXPECT_TRUE(is_refused(with_type('6'), "'a' is a device, pipe or socket"));
}

TEST_F(Archives, MayNotHideDataInTheirPadding) {
  EXPECT_TRUE(is_refused(compress(plain_tar() + std::string(8'000'000, '\0')), "far more data"));
}

TEST(Writers, PassOnAnErrorFromTheirOutput) {
  const auto write = [] {
    TarWriter writer(1, [](std::string_view) { throw base::failure("the disk is full"); });
    writer.begin_file("a", 0, false);
    writer.finish();
  };
  EXPECT_TRUE(test::refuses(write, base::ErrorKind::failed, "the disk is full"));
}

} // namespace
} // namespace cupack::archive
