#include "target/version.hpp"

#include <gtest/gtest.h>

namespace cupack::target {
namespace {

TEST(Versions, CudaHasUpToThreeNumbers) {
  EXPECT_EQ(CudaVersion::parse("12").value().text(), "12.0");
  EXPECT_EQ(CudaVersion::parse("12.4.131").value().text(), "12.4");
  EXPECT_EQ(CudaVersion::from_number(12040).text(), "12.4");
  for (const char* text : {"", "12.", ".4", "12.4.1.1", "v12", "12040"}) {
    EXPECT_FALSE(CudaVersion::parse(text)) << text;
  }
}

TEST(Versions, ACapabilityIsWrittenWithOrWithoutItsDot) {
  EXPECT_EQ(Capability::parse("8.9").value().number(), 89);
  EXPECT_EQ(Capability::parse("120").value().text(), "12.0");
  for (const char* text : {"12", "8", "089", "8.10", "8.9.0"}) {
    EXPECT_FALSE(Capability::parse(text)) << text;
  }
}

} // namespace
} // namespace cupack::target
