#include "image/elf.hpp"
#include "image/fatbin.hpp"
#include "image/format.hpp"
#include "image/ptx_tokens.hpp"
#include "support/errors.hpp"
#include "unit/samples.hpp"

namespace cupack::image {
namespace {

using namespace std::string_view_literals;
using test::corpus;
using test::patched;
using test::refuses;
constexpr auto failed = base::ErrorKind::failed;
constexpr std::size_t first_entry = 16;

testing::AssertionResult is_refused(std::string_view bytes, std::string_view words) {
  return refuses([&] { check_whole(bytes); }, failed, words);
}

std::string tokens_of(std::string_view text) {
  base::Strings all;
  for (PtxTokens tokens(text); !tokens.peek().empty();) {
    all.emplace_back(tokens.next());
  }
  return base::join(all, "|");
}

TEST(Slices, StayInBoundsEvenIfTheSumOverflows) {
  EXPECT_EQ(slice("abcd", 1, 3, "x"), "bcd");
  EXPECT_EQ(slice("abcd", 4, 0, "x"), "");
  EXPECT_EQ(read_at<std::uint16_t>("\0\x34\x12"sv, 1, "x"), 0x1234);
  EXPECT_TRUE(refuses([] { slice("abcd", 1, 4, "a name"); }, failed, "a name runs past the end"));
  EXPECT_TRUE(refuses([] { slice("abcd", 2, UINT64_MAX, "x"); }, failed, "past the end"));
}

TEST(Formats, AreToldByContent) {
  EXPECT_EQ(format_of(corpus("fatbin/13.0-plain")), Format::fatbin);
  EXPECT_EQ(format_of(corpus("cubin/12.9-sm_80")), Format::cubin);
  EXPECT_EQ(format_of(corpus("ptx/by-hand")), Format::ptx);
  EXPECT_FALSE(format_of(corpus("host/object")));
}

TEST(Formats, WhatIsNotDeviceCodeIsNamed) {
  EXPECT_TRUE(is_refused("", "it is empty"));
  EXPECT_TRUE(is_refused("__global__ void k() {}", "not a fatbin, a cubin or PTX"));
  EXPECT_TRUE(is_refused("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"));
  EXPECT_TRUE(is_refused("\xef\xbb\xbf.version 8.0", "byte order mark"));
  EXPECT_TRUE(is_refused("\xff\xfe.\0v\0e\0r\0s\0i\0o\0n\0"sv, "UTF-16"));
}

TEST(Formats, AnImageCutAnywhereIsRefused) {
  for (const char* name : {"fatbin/12.9-lz4", "cubin/12.9-sm_80"}) {
    const std::string whole = corpus(name);
    EXPECT_NO_THROW(check_whole(whole));
    for (std::size_t size = sizeof(Elf64_Ehdr); size < whole.size(); ++size) {
      ASSERT_TRUE(is_refused(whole.substr(0, size), "cut off")) << name << ' ' << size;
    }
  }
}

TEST(Fatbins, ListTheirEntriesAndTheirOwnSize) {
  const std::string bytes = corpus("fatbin/13.0-plain") + "more";
  const Fatbin fatbin = read_fatbin(bytes);
  EXPECT_EQ(fatbin.size, 5480);
  ASSERT_EQ(fatbin.entries.size(), 2);
  EXPECT_EQ(fatbin.entries[0].target.name(), "sm_90a");
  EXPECT_EQ(fatbin.entries[1].target.name(), "compute_90a");
  EXPECT_EQ(format_of(fatbin.entries[0].payload), Format::cubin);
}

TEST(Fatbins, TellHowAnEntryIsCompressed) {
  EXPECT_EQ(read_fatbin(corpus("fatbin/13.0-plain")).entries.at(1).compression, Compression::none);
  EXPECT_EQ(read_fatbin(corpus("fatbin/12.9-lz4")).entries.at(1).compression, Compression::lz4);
  EXPECT_EQ(read_fatbin(corpus("fatbin/13.0-zstd-lto")).entries.at(1).compression,
            Compression::zstd);
}

TEST(Fatbins, WithAWrongHeaderAreRefused) {
  const std::string good = corpus("fatbin/13.0-plain");
  EXPECT_TRUE(is_refused(patched<std::uint16_t>(good, 4, 2), "a newer cupack"));
  EXPECT_TRUE(is_refused(patched<std::uint32_t>(good, first_entry + 4, 0), "header is too short"));
  EXPECT_TRUE(is_refused(patched<std::uint32_t>(good, first_entry + 28, 7), "7, cannot exist"));
}

TEST(ElfFiles, GiveASymbolWithItsSection) {
  const std::string bytes = corpus("cubin/12.9-sm_80");
  Elf elf(bytes);
  base::Strings functions;
  for (const auto& symbol : elf.symbols(SHT_SYMTAB)) {
    if (symbol.type() == STT_FUNC) {
      functions.push_back(std::string(symbol.name) + " in " + std::string(symbol.section->name));
    }
  }
  EXPECT_EQ(functions, base::Strings{"scale in .text.scale"});
  EXPECT_EQ(elf.contents(elf.named(".nv.constant3")).size(), 16);
  EXPECT_EQ(elf.named(".absent"), nullptr);
}

TEST(ElfFiles, GiveOutOnlySoMuchForTheirSize) {
  const std::string bytes = corpus("cubin/12.9-sm_80");
  Elf elf(bytes);
  const auto read_again_and_again = [&] {
    for (int i = 0; i < 1000; ++i) {
      elf.contents(elf.named(".text.scale"));
    }
  };
  EXPECT_TRUE(refuses(read_again_and_again, failed, "its tables overlap"));
}

TEST(Ptx, IsSplitIntoTokensWithoutComments) {
  EXPECT_EQ(tokens_of(".version 8.0 // a\n/* b */ ld.u32 %r1,[p];"),
            ".version|8.0|ld|.u32|%r1|,|[|p|]|;");
  EXPECT_EQ(tokens_of(R"(.file "a \" // b" x)"), R"(.file|"a \" // b"|x)");
  EXPECT_EQ(tokens_of("a\0b"sv), "a");
}

TEST(Ptx, AGroupIsSkippedWithThoseInsideIt) {
  PtxTokens tokens("a { b } } after");
  tokens.skip_group("{", "}");
  EXPECT_EQ(tokens.peek(), "after");
  EXPECT_TRUE(refuses([&] { tokens.skip_group("{", "}"); }, failed, "ends within a declaration"));
}

} // namespace
} // namespace cupack::image
