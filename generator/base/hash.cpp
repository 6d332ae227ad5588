#include "base/hash.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"

#include <atomic>
#include <cstring>
#include <openssl/evp.h>
#include <xxhash.h>

namespace cupack::base {
namespace {

void require_openssl(bool worked) {
  if (!worked) {
    throw failure("OpenSSL cannot compute SHA-256", "check the OpenSSL configuration");
  }
}

// Kept, since looking the algorithm up takes longer than hashing a small file. It is not a static
// initialiser, whose lock a child would wait on for ever if it was forked meanwhile.
const EVP_MD* sha256_algorithm() {
  static std::atomic<EVP_MD*> kept = nullptr;
  if (EVP_MD* none = nullptr; kept == nullptr) {
    EVP_MD* fetched = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    if (!kept.compare_exchange_strong(none, fetched)) {
      EVP_MD_free(fetched);
    }
  }
  return kept;
}

} // namespace

Sha256 Sha256::of(std::string_view data) { return Sha256Hasher().update(data).finish(); }

Sha256 Sha256::of_file(const Path& path) {
  Sha256Hasher hasher;
  read_in_pieces(path, [&](std::string_view piece) {
    throw_if_interrupted();
    hasher.update(piece);
  });
  return hasher.finish();
}

std::optional<Sha256> Sha256::parse(std::string_view hex) {
  Sha256 digest;
  const auto raw = from_hex(hex);
  if (!raw || raw->size() != digest.bytes.size()) {
    return std::nullopt;
  }
  raw->copy(digest.bytes.data(), digest.bytes.size());
  return digest;
}

std::string Sha256::hex() const { return to_hex(view()); }

Sha256Hasher::Sha256Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  require_openssl(context_ && EVP_DigestInit_ex(context_.get(), sha256_algorithm(), nullptr) == 1);
}

Sha256Hasher& Sha256Hasher::update(std::string_view data) {
  require_openssl(EVP_DigestUpdate(context_.get(), data.data(), data.size()) == 1);
  return *this;
}

Sha256Hasher& Sha256Hasher::field(std::string_view data) {
  return update(std::to_string(data.size()) + ':').update(data);
}

Sha256Hasher& Sha256Hasher::fields(const std::vector<std::string>& list) {
  field(std::to_string(list.size()));
  for (const auto& item : list) {
    field(item);
  }
  return *this;
}

Sha256 Sha256Hasher::finish() {
  Sha256 digest;
  auto* out = reinterpret_cast<unsigned char*>(digest.bytes.data());
  require_openssl(EVP_DigestFinal_ex(context_.get(), out, nullptr) == 1);
  return digest;
}

Checksum Checksum::of(std::string_view data) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(data.data(), data.size()));
  Checksum sum;
  std::memcpy(sum.bytes.data(), canonical.digest, sum.bytes.size());
  return sum;
}

std::string Checksum::hex() const { return to_hex(view()); }

} // namespace cupack::base
