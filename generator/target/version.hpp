#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace cupack::target {

/// A CUDA version such as 12.4: a toolkit's, or the newest that a driver supports.
struct CudaVersion {
  int major = 0;
  int minor = 0;

  /// "12", "12.4" or "12.4.131".
  static std::optional<CudaVersion> parse(std::string_view text);
  /// From the driver API's encoding, where 12040 is 12.4.
  static CudaVersion from_number(int number) { return {number / 1000, number % 1000 / 10}; }

  std::string text() const;
  auto operator<=>(const CudaVersion&) const = default;
};

/// The version of the PTX instruction set that a file is written in.
struct PtxVersion {
  int major = 0;
  int minor = 0;

  static std::optional<PtxVersion> parse(std::string_view text);

  std::string text() const;
  auto operator<=>(const PtxVersion&) const = default;
};

/// A GPU's compute capability, such as 8.9.
struct Capability {
  int major = 0;
  int minor = 0;

  /// "8.9" or "89".
  static std::optional<Capability> parse(std::string_view text);
  static Capability from_number(int number) { return {number / 10, number % 10}; }

  int number() const { return major * 10 + minor; }
  std::string text() const;
  auto operator<=>(const Capability&) const = default;
};

} // namespace cupack::target
