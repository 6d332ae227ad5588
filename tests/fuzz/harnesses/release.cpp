#include "fuzz/harness.hpp"
#include "http/url.hpp"
#include "release/address.hpp"
#include "release/file_names.hpp"
#include "release/index.hpp"
#include "release/secret_key.hpp"
#include "release/spdx.hpp"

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

void address(std::string_view input) {
  const auto read = release::Address::parse(std::string(input));
  require(!read.name.empty() && !base::contains(read.name, "/"), "an address names one file");
  require(http::scheme_of(read.store) == http::scheme_of(input), "its store has its scheme");
  release::check_file_name(read.name, {.name = "demo", .version = "1.0~rc1"});
  require(release::archive_name(read.name, std::nullopt).starts_with(read.name),
          "an archive is named by its stem");
}

void licence(std::string_view input) {
  if (!release::is_spdx_expression(input)) {
    throw base::failure("it is free text");
  }
  const std::string text(input);
  require(release::is_spdx_expression('(' + text + ") AND " + text), "expressions can be joined");
}

} // namespace cupack::fuzz
