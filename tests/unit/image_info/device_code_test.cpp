// The compiled samples come from tests/fuzz/sample.cu.
#include "image_info/device_code.hpp"
#include "support/errors.hpp"
#include "unit/samples.hpp"

namespace cupack::image_info {
namespace {

using base::Strings;
using test::corpus;
using test::patched;
using Parameters = std::vector<target::Parameter>;

Entry only_entry(std::string_view bytes) {
  const auto entries = read_device_code(bytes);
  EXPECT_EQ(entries.size(), 1);
  return entries.at(0);
}

/// Each entry's target and oldest driver.
Strings needs_of(std::string_view bytes) {
  Strings needs;
  for (const auto& entry : read_device_code(bytes)) {
    needs.push_back(entry.target.name() + ' ' + entry.min_driver.text());
  }
  return needs;
}

testing::AssertionResult is_bad_device_code(std::string_view bytes, std::string_view words) {
  return test::refuses([&] { read_device_code(bytes); }, base::ErrorKind::failed, words);
}

const std::string ptx_header = ".version 8.0\n.target sm_80\n";

TEST(Cubins, TellAKernelsParametersAndResources) {
  const Entry entry = only_entry(corpus("cubin/12.9-sm_80"));
  EXPECT_EQ(entry.toolkit.value().text(), "12.9");
  EXPECT_FALSE(entry.relocatable);
  ASSERT_EQ(entry.kernels.size(), 1);
  const auto& kernel = entry.kernels[0];
  EXPECT_EQ(kernel.name, "scale");
  EXPECT_EQ(kernel.demangled, "");
  EXPECT_EQ(kernel.parameters, (Parameters{{0, 1}, {8, 8}, {16, 24}}));
  EXPECT_EQ(kernel.registers, 10);
  EXPECT_EQ(kernel.shared_bytes, 32);
  EXPECT_EQ(kernel.constant_bytes, 16);
  EXPECT_EQ(kernel.max_threads, 128);
  EXPECT_EQ(kernel.spill_bytes, 0);
}

TEST(Cubins, TellTheirOwnScopeAndOldestDriver) {
  EXPECT_EQ(needs_of(corpus("cubin/12.9-sm_80")), Strings{"sm_80 12.0"});
  EXPECT_EQ(needs_of(corpus("cubin/13.0-sm_90a-spills")), Strings{"sm_90a 13.0"});
  EXPECT_EQ(needs_of(corpus("cubin/13.0-sm_100f-relocatable")), Strings{"sm_100f 13.0"});
}

TEST(Cubins, CountSpillsButNotTheSharedMemoryThatTheSystemReserves) {
  const auto kernels = only_entry(corpus("cubin/13.0-sm_90a-spills")).kernels;
  EXPECT_EQ(kernels.at(0).demangled, "void reverse<32>(int volatile*)");
  EXPECT_EQ(kernels.at(0).spill_bytes, 20);
  EXPECT_EQ(kernels.at(0).stack_bytes, 24);
  EXPECT_EQ(kernels.at(1).shared_bytes, 32);
}

TEST(Fatbins, AreDecompressed) {
  EXPECT_EQ(needs_of(corpus("fatbin/12.9-lz4")), (Strings{"sm_80 12.0", "compute_80 12.9"}));
  EXPECT_TRUE(read_device_code(corpus("fatbin/12.9-lz4")).at(0) ==
              only_entry(corpus("cubin/12.9-sm_80")));
}

TEST(Fatbins, LeaveOutLtoAndNameWhatMustBeLinked) {
  const std::string bytes = corpus("fatbin/13.0-zstd-lto");
  EXPECT_EQ(needs_of(bytes), (Strings{"sm_90 13.0", "compute_90 13.0"}));
  for (const auto& entry : read_device_code(bytes)) {
    EXPECT_TRUE(entry.relocatable);
    EXPECT_EQ(entry.undefined_symbols, Strings{"_Z9elsewheref"});
  }
}

TEST(Fatbins, WithAFalseSizeOrAnUnknownCompressionAreRefused) {
  constexpr std::size_t flags = 16 + 40;
  constexpr std::size_t size = 16 + 56;
  const auto with = [](const char* name, std::size_t offset, std::uint64_t value) {
    return patched(corpus(name), offset, value);
  };
  EXPECT_TRUE(is_bad_device_code(with("fatbin/12.9-lz4", flags, 0x4011), "an unknown way"));
  EXPECT_TRUE(is_bad_device_code(with("fatbin/12.9-lz4", size, 1 << 29), "more bytes than"));
  EXPECT_TRUE(is_bad_device_code(with("fatbin/12.9-lz4", size, 99), "sm_80 entry: it is cut off"));
  EXPECT_TRUE(is_bad_device_code(with("fatbin/13.0-zstd-lto", size, 1ULL << 40), "limit is 1 GiB"));
}

TEST(Ptx, TellsLaunchBoundsButNoRegisters) {
  const auto kernel = only_entry(corpus("ptx/13.0-relocatable")).kernels.at(0);
  EXPECT_EQ(kernel.parameters, (Parameters{{0, 1}, {8, 8}, {16, 24}}));
  EXPECT_EQ(kernel.max_threads, 128);
  EXPECT_EQ(kernel.min_blocks, 2);
  EXPECT_FALSE(kernel.registers);
}

TEST(Ptx, WrittenByHandMayUseEveryFormOfDeclaration) {
  const Entry entry = only_entry(corpus("ptx/by-hand"));
  EXPECT_EQ(needs_of(corpus("ptx/by-hand")), Strings{"compute_80 11.8"});
  EXPECT_EQ(entry.undefined_symbols, Strings{"child"});
  ASSERT_EQ(entry.kernels.size(), 2);
  EXPECT_EQ(entry.kernels[0].parameters, (Parameters{{0, 8}, {16, 16}, {32, 8}}));
  EXPECT_EQ(entry.kernels[0].max_threads, 32);
  EXPECT_TRUE(entry.kernels[1] == target::Kernel{.name = "bare"});
}

TEST(Ptx, ReadsTheSameHoweverItWasSaved) {
  const std::string text = corpus("ptx/by-hand");
  EXPECT_TRUE(only_entry(base::replace_all(text, "\n", "\r\n")) == only_entry(text));
  EXPECT_TRUE(only_entry(base::trim(text)) == only_entry(text));
  EXPECT_TRUE(only_entry(text + '\0' + '{') == only_entry(text));
}

TEST(Ptx, NeedsNoLinkForWhatTheDriverProvides) {
  EXPECT_FALSE(only_entry(ptx_header + ".extern .func vprintf();").relocatable);
  EXPECT_TRUE(only_entry(ptx_header + ".extern .func other();").relocatable);
}

TEST(Ptx, ThatIsWrongIsRefused) {
  EXPECT_TRUE(is_bad_device_code(".version 8.0\n.entry k {}", "where '.target' belongs"));
  EXPECT_TRUE(is_bad_device_code(ptx_header + ".entry k() { ret;", "cut off"));
  EXPECT_TRUE(is_bad_device_code(ptx_header + ".entry k {} .entry k {}", "'k' twice"));
  EXPECT_TRUE(is_bad_device_code(ptx_header + ".entry k(.param .b8 a[99999999999]) {}",
                                 "where a size belongs"));
}

} // namespace
} // namespace cupack::image_info
