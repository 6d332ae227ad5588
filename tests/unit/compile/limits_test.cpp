#include "compile/exec/slots.hpp"
#include "compile/exec/tool_failure.hpp"

#include <gtest/gtest.h>

namespace cupack::compile {
namespace {

TEST(Slots, FewerToolsRunIfDescriptorsAreScarce) {
  EXPECT_EQ(jobs_within(150, 524'288), 150);
  EXPECT_EQ(jobs_within(150, 1024), 49);
  EXPECT_EQ(jobs_within(150, 64), 1);
}

bool blames_memory(const std::string& output) {
  os::Outcome outcome;
  outcome.exit_code = 1;
  outcome.err = output;
  return ran_out_of_memory(outcome);
}

TEST(ToolFailure, LackOfMemoryIsKnownByTheToolsOwnWords) {
  for (const auto* output :
       {"terminate called after throwing an instance of 'std::bad_alloc'",
        "k.cu(9): catastrophic error: out of memory", "LLVM ERROR: out of memory",
        "ptxas fatal   : Memory allocation failure",
        "cc1plus: out of memory allocating 65536 bytes after a total of 1097728 bytes",
        "g++: fatal error: Killed signal terminated program cc1plus",
        "nvcc error   : 'cicc' died due to signal 9 (Kill signal)"}) {
    EXPECT_TRUE(blames_memory(output)) << output;
  }
}

TEST(ToolFailure, WordsOfTheSourceAreNotTheTools) {
  for (const auto* output :
       {"k.cu(3): error: expected a \";\"\n    case 1: std::bad_alloc()\n    ^",
        "a.cpp:3:5: error: expected ';'\n    3 |   puts(\"error: out of memory\")",
        "a.cpp: In function 'void f(std::bad_alloc)':",
        "k.cu(1): error: static assertion failed with \"virtual memory exhausted\"",
        "k.cu(1): catastrophic error: #error directive: ERROR: out of memory",
        "a.cpp:(.text+0x9): undefined reference to `typeinfo for std::bad_alloc'"}) {
    EXPECT_FALSE(blames_memory(output)) << output;
  }
}

} // namespace
} // namespace cupack::compile
