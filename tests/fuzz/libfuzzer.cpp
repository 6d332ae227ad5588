#include "base/error.hpp"
#include "fuzz/harness.hpp"

#include <cstdint>

// Compiled once for each harness, which CUPACK_HARNESS names.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    cupack::fuzz::CUPACK_HARNESS({reinterpret_cast<const char*>(data), size});
  } catch (const cupack::base::Error&) {
    // Refusing is a right answer.
  }
  return 0;
}
