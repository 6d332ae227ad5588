#include "driver/context.hpp"
#include "driver/devices.hpp"
#include "driver/jit.hpp"
#include "support/errors.hpp"
#include "unit/driver/stand_in.hpp"

namespace cupack::driver {
namespace {

using test::ptx_for;
using test::refuses;
using Driver = test::WithStandInDriver;
constexpr auto failed = base::ErrorKind::failed;

TEST_F(Driver, ListsItsVersionAndEveryGpu) {
  const Devices devices = query_devices();
  EXPECT_EQ(devices.cuda.text(), "13.0");
  ASSERT_EQ(devices.gpus.size(), 2);
  EXPECT_EQ(devices.gpus[0].capability.text(), "8.6");
  EXPECT_EQ(devices.gpus[1].capability.text(), "9.0");
  EXPECT_EQ(devices.gpus[1].name, "Stand-in GPU 1");
  EXPECT_EQ(devices.gpus[1].memory_bytes, 17'179'869'184);
}

TEST_F(Driver, ADeviceThatDoesNotExistIsRefused) {
  EXPECT_TRUE(refuses([] { capability_of(2); }, failed, "no device 2: the driver finds 2 GPUs"));
  EXPECT_TRUE(refuses([] { capability_of(-1); }, failed, "no device -1"));
}

TEST_F(Driver, WorksWithNoGpu) {
  const test::ScopedVariable none("FAKE_CUDA_GPUS", "none");
  EXPECT_TRUE(query_devices().gpus.empty());
  EXPECT_TRUE(refuses([] { capability_of(0); }, failed, "finds no GPU"));
}

TEST_F(Driver, AFailureHasItsNameNumberAndRemedy) {
  EXPECT_TRUE(refuses([] { check(Result::out_of_memory, "load"); }, failed,
                      "cannot load: CUDA_ERROR_OUT_OF_MEMORY (2)\nfree some GPU memory"));
  EXPECT_EQ(describe(static_cast<Result>(9999)), "CUDA error (9999)");
}

TEST_F(Driver, AScopeLeavesTheCurrentContextAsItFoundIt) {
  {
    const ContextScope outer(0);
    {
      const ContextScope inner(1);
      EXPECT_EQ(current_device(), 1);
    }
    EXPECT_EQ(current_device(), 0);
  }
  EXPECT_FALSE(current_device());
  EXPECT_EQ(driver_log(), "retain 0\nretain 1\nrelease 1\nrelease 0\n");
}

TEST_F(Driver, AScopeKeepsAContextThatIsAlreadyOnItsDevice) {
  const ContextScope outer(1);
  EXPECT_FALSE(outer.uses_callers_context());
  EXPECT_TRUE(ContextScope(1).uses_callers_context());
  EXPECT_EQ(driver_log(), "retain 1\n");
}

TEST_F(Driver, ALibraryFindsKernelsByNameAndIsUnloaded) {
  const std::string image = ptx_for("sm_80");
  {
    const Library library(image.c_str());
    EXPECT_NE(library.kernel("run"), nullptr);
    EXPECT_EQ(library.kernel("walk"), nullptr);
  }
  EXPECT_EQ(driver_log(), "load compute_80\nunload compute_80\n");
}

TEST_F(Driver, AnImageForAnotherGpuIsRefusedOnActivation) {
  const std::string image = ptx_for("sm_90");
  Library library(image.c_str());
  const ContextScope scope(0);
  EXPECT_TRUE(refuses([&] { library.activate(); }, failed, "NO_BINARY_FOR_GPU (209)"));
}

TEST_F(Driver, TheLinkerGivesACubinAndItsLog) {
  const ContextScope scope(0);
  Linker linker({.verbose = true});
  linker.add(InputType::ptx, ptx_for("sm_80"), "a.ptx");
  EXPECT_TRUE(linker.complete().starts_with("\177ELF"));
  EXPECT_EQ(linker.log(), "info    : 0 bytes gmem");
}

TEST_F(Driver, AFailedLinkCarriesTheLog) {
  const ContextScope scope(0);
  Linker linker({});
  linker.add(InputType::ptx, ptx_for("sm_80", ".extern .func absent();"), "a.ptx");
  try {
    linker.complete();
    FAIL() << "it linked";
  } catch (const Error& error) {
    EXPECT_EQ(error.result(), Result::invalid_source);
    EXPECT_EQ(error.log(), "error   : Undefined reference to 'absent'");
  }
}

TEST_F(Driver, AForkedChildIsToldWhyItCannotUseTheGpu) {
  const auto in_child = [] {
    std::_Exit(refuses([] { capability_of(0); }, failed, "was forked after its parent") ? 0 : 1);
  };
  EXPECT_EQ(query_devices().gpus.size(), 2);
  EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "");
}

} // namespace
} // namespace cupack::driver
