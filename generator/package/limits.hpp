#pragma once

#include <cstddef>
#include <cstdint>

// Limits on untrusted input, which bound the memory and disk that reading it takes. docs/trust.md
// lists these.
namespace cupack::package {

constexpr std::uint64_t max_manifest_bytes = 128'000'000;
/// Parsed JSON takes about 100 bytes a value, so a limit on the text alone would not bound memory.
constexpr std::uint64_t max_json_values = 4'000'000;
/// For a key or a signature.
constexpr std::uint64_t max_minisign_bytes = 64'000;
/// For an index, a cupack.lock and a registry's answers.
constexpr std::uint64_t max_listing_bytes = 1'000'000;
constexpr std::uint64_t max_files = 500'000;
/// For a recipe's matrices. The manifest of many more would be over max_json_values.
constexpr std::size_t max_modules = 250'000;
/// For the lists of all a recipe's modules together: each module has its own copy of [build]'s, and
/// of its table's.
constexpr std::uint64_t max_module_list_bytes = 256'000'000;
constexpr std::uint64_t max_file_bytes = 16'000'000'000;
constexpr std::uint64_t max_package_bytes = 64'000'000'000;

} // namespace cupack::package
