#include "image/bytes.hpp"

#include "base/format.hpp"

#include <string_view>

namespace cupack::image {

base::Error damaged(std::string_view detail) {
  return base::failure(fmt::format("it is cut off or damaged: {}", detail),
                       "build it or fetch it again");
}

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size,
                       std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw damaged(fmt::format("{} runs past the end", what));
  }
  return bytes.substr(offset, size);
}

} // namespace cupack::image
