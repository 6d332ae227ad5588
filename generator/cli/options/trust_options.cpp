#include "cli/options/trust_options.hpp"

#include "base/base64.hpp"
#include "base/error.hpp"

namespace cupack::cli {
namespace {

package::PublicKey read_key(const std::string& value) {
  constexpr std::size_t key_length = package::public_key_bytes / 3 * 4;
  const bool is_literal =
      value.size() == key_length && value.starts_with("RW") && base::from_base64(value);
  return is_literal ? package::PublicKey::parse(value) : package::PublicKey::read(value);
}

} // namespace

Option pubkey_option() {
  return {.name = "--pubkey",
          .value = "FILE",
          .help = "Trust this minisign public key: a .pub file, or the key itself",
          .takes = Takes::file,
          .repeatable = true};
}

Option allow_unsigned_option() {
  return {.name = "--allow-unsigned", .help = "Accept a package without checking who made it"};
}

package::Trust required_trust(const Arguments& arguments) {
  if (!arguments.has("--pubkey") && !arguments.has("--allow-unsigned")) {
    throw base::usage_error("no key to check the package with",
                            "give --pubkey FILE, or --allow-unsigned for a package of your own");
  }
  return optional_trust(arguments);
}

package::Trust optional_trust(const Arguments& arguments) {
  package::Trust trust;
  for (const auto& value : arguments.values("--pubkey")) {
    trust.keys.push_back(read_key(value));
  }
  trust.allow_unsigned = trust.keys.empty() || arguments.has("--allow-unsigned");
  return trust;
}

} // namespace cupack::cli
