#pragma once

#include "target/version.hpp"

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cupack::target {

enum class Code : std::uint8_t { machine, ptx };

/// Which GPUs' special instructions the code may use: none, a family's ("f"), or one GPU's ("a").
enum class Scope : std::uint8_t { plain, family, exact };

/// What device code is compiled for. Targets order by number, then scope, then machine code first.
struct Target {
  Capability capability{};
  Scope scope = Scope::plain;
  Code code = Code::machine;

  /// Takes only what name() writes. The spellings that people use are in grammar.hpp.
  static std::optional<Target> from_name(std::string_view name);

  /// "sm_90a", "compute_80".
  std::string name() const;
  bool is_ptx() const { return code == Code::ptx; }
  Target as_ptx() const { return {capability, scope, Code::ptx}; }
  Target as_machine() const { return {capability, scope, Code::machine}; }
  /// "a" begins with 9.0 and "f" with 10.0.
  bool can_exist() const;

  auto operator<=>(const Target&) const = default;
};

using Targets = std::set<Target>;

std::vector<std::string> names(const Targets& targets);
/// "sm_80, sm_90a".
std::string list(const Targets& targets);

} // namespace cupack::target
