#include "target/version.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

#include <vector>

namespace cupack::target {
namespace {

/// The numbers of "12.4.131"; none if the text is anything else.
std::vector<int> dotted_numbers(std::string_view text) {
  std::vector<int> numbers;
  numbers.reserve(3);
  for (std::size_t at = 0; at <= text.size();) {
    const auto piece = text.substr(at, text.find('.', at) - at);
    const auto number = base::parse_unsigned(piece);
    if (!number || *number > 999) {
      return {};
    }
    numbers.push_back(static_cast<int>(*number));
    at += piece.size() + 1;
  }
  return numbers;
}

} // namespace

std::optional<CudaVersion> CudaVersion::parse(std::string_view text) {
  const auto numbers = dotted_numbers(text);
  if (numbers.empty() || numbers.size() > 3 || numbers[0] > 99) {
    return std::nullopt;
  }
  return CudaVersion{numbers[0], numbers.size() > 1 ? numbers[1] : 0};
}

std::string CudaVersion::text() const { return fmt::format("{}.{}", major, minor); }

std::optional<PtxVersion> PtxVersion::parse(std::string_view text) {
  const auto numbers = dotted_numbers(text);
  if (numbers.size() != 2 || numbers[0] > 90) {
    return std::nullopt;
  }
  return PtxVersion{numbers[0], numbers[1]};
}

std::string PtxVersion::text() const { return fmt::format("{}.{}", major, minor); }

std::optional<Capability> Capability::parse(std::string_view text) {
  const auto numbers = dotted_numbers(text);
  if (numbers.empty() || numbers.size() > 2 || text.starts_with('0')) {
    return std::nullopt;
  }
  const auto parsed =
      numbers.size() == 2 ? Capability{numbers[0], numbers[1]} : from_number(numbers[0]);
  // Below 2.0, "12" is far more likely to be 12.0 with its zero left off.
  if (parsed.major < 2 || parsed.major > 99 || parsed.minor > 9) {
    return std::nullopt;
  }
  return parsed;
}

std::string Capability::text() const { return fmt::format("{}.{}", major, minor); }

} // namespace cupack::target
