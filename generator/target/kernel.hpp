#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace cupack::target {

struct Parameter {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool operator==(const Parameter&) const = default;
};

/// A __global__ function as compiled for one target: what `image_info` reads and a manifest keeps.
/// A figure that the image does not record is empty. PTX, for one, has no register count.
struct Kernel {
  std::string name{};
  std::string demangled{}; ///< Empty for an extern "C" kernel.
  std::vector<Parameter> parameters{};
  std::optional<std::uint64_t> registers{};
  std::optional<std::uint64_t> stack_bytes{};
  std::optional<std::uint64_t> spill_bytes{};
  std::optional<std::uint64_t> shared_bytes{}; ///< Static shared memory.
  std::optional<std::uint64_t> constant_bytes{};
  std::optional<std::uint64_t> max_threads{}; ///< From __launch_bounds__.
  std::optional<std::uint64_t> min_blocks{};  ///< Likewise.

  bool operator==(const Kernel&) const = default;
};

} // namespace cupack::target
