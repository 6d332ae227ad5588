#include "uses/uses.hpp"

#include "base/format.hpp"

namespace cupack::uses {

std::vector<std::optional<std::string>> variants_of(const recipe::Use& use) {
  const std::set<std::string> sorted(use.variants.begin(), use.variants.end());
  if (sorted.empty()) {
    return {std::nullopt};
  }
  return {sorted.begin(), sorted.end()};
}

package::Trust trust_of(const recipe::Recipe& recipe, const recipe::Use& use,
                        const UsesOptions& options) {
  if (use.keys.empty() && !options.allow_unsigned) {
    throw base::usage_error(fmt::format("[uses.{}] lists no keys", use.name),
                            "add the publisher's as keys = [\"RW...\"], or give --allow-unsigned");
  }
  package::Trust trust{.allow_unsigned = use.keys.empty()};
  try {
    for (const auto& key : use.keys) {
      trust.keys.push_back(key.ends_with(".pub") ? package::PublicKey::read(recipe.root / key)
                                                 : package::PublicKey::parse(key));
    }
  } catch (const base::Error& error) {
    throw error.within(fmt::format("a key of [uses.{}]", use.name));
  }
  return trust;
}

std::shared_ptr<release::Store> store_of(const recipe::Recipe& recipe, const recipe::Use& use,
                                         const UsesOptions& options) {
  return options.from ? release::Store::open(*options.from, "")
                      : release::Store::open(use.from, recipe.root);
}

void check_pinned(const PublishedRelease& published, const Pin& pin) {
  if (published.index.manifest != pin.manifest) {
    throw base::untrusted(
        fmt::format("{} has other contents than {} pins: its manifest is {}, not {}",
                    base::quote(published.store->describe(published.release)), lock_file_name,
                    published.index.manifest.hex().substr(0, 12), pin.manifest.hex().substr(0, 12)),
        fmt::format("find out why it changed; to accept it, run 'cupack lock --update {}'",
                    published.release.name));
  }
}

} // namespace cupack::uses
