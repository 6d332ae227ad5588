#pragma once

#include "base/files.hpp"
#include "support/fixtures.hpp"

#include <gtest/gtest.h>
#include <string>

extern "C" int cuInit(unsigned flags);

namespace cupack::test {

/// A fixture with the stand-in driver: CUDA 13.0, and two GPUs of compute capability 8.6 and 9.0.
class WithStandInDriver : public testing::Test {
protected:
  // Calling the stand-in by name also keeps the linker from dropping it.
  void SetUp() override { ASSERT_EQ(cuInit(0), 0); }

  /// A line for each load, link, launch and primary context so far.
  std::string driver_log() const {
    return base::read_file_if_present(folder.path() / "log").value_or("");
  }

  base::TempFolder folder;

private:
  ScopedVariable gpus_{"FAKE_CUDA_GPUS", "8.6,9.0"};
  ScopedVariable log_{"FAKE_CUDA_LOG", folder.path() / "log"};
};

/// PTX for a target such as "sm_80".
inline std::string ptx_for(const std::string& target,
                           const std::string& body = ".entry run() { ret; }") {
  return ".version 8.0\n.target " + target + '\n' + body + '\n';
}

} // namespace cupack::test
