#pragma once

#include <optional>
#include <string_view>

// Tells what kind of device code some bytes are, and whether all of it is there. The bytes may be
// anything: whatever is wrong with them is an Error of kind `failed` that does not name a file, so
// add that with Error::within.
namespace cupack::image {

enum class Format { fatbin, cubin, ptx };

/// By content. Nothing if the bytes are none of these.
std::optional<Format> format_of(std::string_view bytes);

/// Throws unless a fatbin or cubin is as long as its headers say: the driver is given no length,
/// and would read past the end. Decompresses nothing. PTX always passes, and other formats never.
void check_whole(std::string_view bytes);

} // namespace cupack::image
