#include "image_info/host_code.hpp"
#include "support/errors.hpp"
#include "unit/samples.hpp"

namespace cupack::image_info {
namespace {

testing::AssertionResult is_bad_host_code(std::string_view bytes, std::string_view words) {
  return test::refuses([&] { read_host_code(bytes); }, base::ErrorKind::failed, words);
}

TEST(HostFiles, AreToldByContent) {
  EXPECT_EQ(host_format_of(test::corpus("host/object")), HostFormat::object);
  EXPECT_EQ(host_format_of(test::corpus("host/archive")), HostFormat::archive);
  EXPECT_EQ(host_format_of(test::corpus("host/shared")), HostFormat::shared_library);
  EXPECT_FALSE(host_format_of(test::corpus("cubin/13.0-sm_100f-relocatable")));
}

TEST(HostFiles, AnObjectOrArchiveTellsItsSymbolsAndTargets) {
  for (const char* name : {"host/object", "host/archive"}) {
    const HostCode code = read_host_code(test::corpus(name));
    EXPECT_EQ(code.arch, "x86_64");
    EXPECT_EQ(base::join(code.strong_symbols, " "),
              "_Z30__device_stub__Z5scalecPf4PaircPfR4Pair scale");
    EXPECT_EQ(base::join(code.weak_symbols, " "), "DW.ref.__gxx_personality_v0");
    EXPECT_TRUE(base::contains(code.undefined_symbols, "__cudaLaunchKernel"));
    EXPECT_EQ(target::list(code.targets), "sm_80");
  }
}

TEST(HostFiles, ASharedLibraryTellsWhatItNeeds) {
  const HostCode code = read_host_code(test::corpus("host/shared"));
  EXPECT_EQ(code.soname, "libsample.so.1");
  EXPECT_EQ(base::join(code.needed, " "), "libstdc++.so.6 libgcc_s.so.1 libc.so.6");
  EXPECT_EQ(code.glibc, "2.2.5");
}

TEST(HostFiles, ThatCannotBeReadAreRefused) {
  const std::string object = test::corpus("host/object");
  EXPECT_TRUE(is_bad_host_code("text", "not a 64-bit ELF object"));
  EXPECT_TRUE(is_bad_host_code("!<thin>\n", "thin archive"));
  EXPECT_TRUE(is_bad_host_code(test::corpus("host/archive").substr(0, 1000), "cut off"));
  EXPECT_TRUE(is_bad_host_code(test::patched<std::uint16_t>(object, 18, 8), "ELF machine 8"));
}

} // namespace
} // namespace cupack::image_info
