#include "base/base64.hpp"

#include <openssl/evp.h>

namespace cupack::base {
namespace {

/// Gives OpenSSL's encoder or decoder the bytes of two strings, and returns its result.
int transcode(decltype(EVP_EncodeBlock) function, std::string& out, std::string_view in) {
  return function(reinterpret_cast<unsigned char*>(out.data()),
                  reinterpret_cast<const unsigned char*>(in.data()), static_cast<int>(in.size()));
}

} // namespace

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(transcode(EVP_EncodeBlock, text, bytes));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = transcode(EVP_DecodeBlock, bytes, text);
  const int padding = text.ends_with("==") ? 2 : static_cast<int>(text.ends_with('='));
  if (size < padding) {
    return std::nullopt;
  }
  bytes.resize(size - padding);
  // OpenSSL passes over stray characters and bits, which would hide damage.
  return to_base64(bytes) == text ? std::optional(bytes) : std::nullopt;
}

} // namespace cupack::base
