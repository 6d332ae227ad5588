#pragma once

#include "base/error.hpp"

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

// Bounds-checked reads. The readers of binary formats, here and in image_info, use nothing else.
namespace cupack::image {

static_assert(std::endian::native == std::endian::little, "the formats are read in place");

/// "it is cut off or damaged: <detail>".
base::Error damaged(std::string_view detail);

/// Throws unless the range lies within `bytes`. `what` is for the message: "the symbol table".
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                       std::string_view what);

template <class T>
T read_at(std::string_view bytes, std::uint64_t offset, std::string_view what) {
  static_assert(std::is_trivially_copyable_v<T>);
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value, what).data(), sizeof value);
  return value;
}

} // namespace cupack::image
