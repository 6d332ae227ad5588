#include "fuzz/harness.hpp"
#include "release/index.hpp"
#include "release/secret_key.hpp"

namespace cupack::fuzz {

void index(std::string_view input) {
  const auto read = release::read_index(input);
  for (const auto& asset : read.assets()) {
    require(!base::contains(asset.name, "/") && asset.name != "..", "an asset stays in its folder");
  }
  require_stable(read, release::write_index, release::read_index);
}

void secret_key(std::string_view input) {
  // Unlocking takes seconds by design.
  const auto no_password = []() -> std::string { throw base::usage_error("no password"); };
  const auto key = release::SecretKey::parse(input, no_password);
  const auto signature = key.sign(package::Prehash().update("text").finish(), "comment");
  require(signature.holds(key.public_key(), "text"), "a key that is accepted can sign");
}

} // namespace cupack::fuzz
