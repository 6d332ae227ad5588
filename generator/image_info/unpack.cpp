#include "image_info/unpack.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "image/bytes.hpp"

#include <lz4.h>
#include <zstd.h>

namespace cupack::image_info {
namespace {

/// The most bytes that one compressed byte can stand for.
std::uint64_t max_compression_ratio(image::Compression compression) {
  return compression == image::Compression::lz4 ? 255 : 32768;
}

bool decompress(const image::FatbinEntry& entry, char* out) {
  const auto in = entry.payload;
  if (entry.compression == image::Compression::zstd) {
    return ZSTD_decompress(out, entry.unpacked_size, in.data(), in.size()) == entry.unpacked_size;
  }
  const auto size = static_cast<int>(entry.unpacked_size);
  return in.size() <= LZ4_MAX_INPUT_SIZE &&
         LZ4_decompress_safe(in.data(), out, static_cast<int>(in.size()), size) == size;
}

} // namespace

Unpacked::Unpacked(const image::FatbinEntry& entry) : bytes_(entry.payload) {
  if (entry.obfuscated) {
    throw base::failure("it is obfuscated", "build it without an obfuscation key");
  }
  if (entry.compression == image::Compression::none) {
    return;
  }
  if (entry.compression == image::Compression::unknown) {
    throw base::failure("it is compressed in an unknown way",
                        "build it with nvcc's --no-compress; or a newer cupack may read it");
  }
  if (entry.unpacked_size > max_unpacked_entry) {
    throw base::failure(fmt::format("it would decompress to {} bytes, and the limit is {} GiB",
                                    entry.unpacked_size, max_unpacked_entry >> 30),
                        "split the module");
  }
  if (entry.unpacked_size > entry.payload.size() * max_compression_ratio(entry.compression)) {
    throw image::damaged("it claims more bytes than it can hold");
  }
  // Not zeroed, so that pages are only touched if the header's size is true.
  buffer_ = std::make_unique_for_overwrite<char[]>(entry.unpacked_size);
  if (!decompress(entry, buffer_.get())) {
    throw image::damaged("it does not decompress");
  }
  bytes_ = {buffer_.get(), entry.unpacked_size};
}

} // namespace cupack::image_info
