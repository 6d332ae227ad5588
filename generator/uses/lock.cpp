#include "uses/lock.hpp"

#include "base/format.hpp"
#include "package/layout.hpp"
#include "uses/set_check.hpp"

#include <algorithm>

namespace cupack::uses {
namespace {

struct Build {
  const recipe::Use* use;
  package::Trust trust;
  const Pin* pin; ///< To hold it to, if any.
  Listing listing;
  package::SignedManifest head{};

  Order common() const { return {&listing, {std::string(package::common_part)}}; }
};

void check_update_names(const recipe::Recipe& recipe, const base::Strings& update) {
  base::Strings names;
  for (const auto& use : recipe.uses) {
    names.push_back(use.name);
  }
  for (const auto& name : update) {
    if (!base::contains(names, name)) {
      throw base::usage_error(fmt::format("the recipe has no [uses.{}]", base::printable(name)),
                              base::did_you_mean(name, names));
    }
  }
}

/// Taking a key out of the recipe is how one says that it has been replaced.
void check_same_signer(const Build& build) {
  const auto& keys = build.trust.keys;
  if (build.pin != nullptr && build.pin->signer != build.head.signer &&
      std::find(keys.begin(), keys.end(), build.pin->signer) != keys.end()) {
    throw base::untrusted(
        fmt::format("{} is pinned to key {}, but is now signed by key {}",
                    build.head.manifest.stem(), build.pin->signer->id.text(),
                    build.head.signer->id.text()),
        fmt::format("to accept that, run 'cupack lock --update {}'", build.use->name));
  }
}

} // namespace

LockFile lock(const recipe::Recipe& recipe, const LockFile& old, const base::Strings& update,
              const SetOptions& options, base::Reporter& reporter) {
  check_update_names(recipe, update);
  Fetcher fetcher(options.fetch, reporter);
  std::vector<Build> builds;
  for (const auto& use : recipe.uses) {
    const auto trust = trust_of(recipe, use, options);
    const auto store = store_of(recipe, use, options);
    const auto before = old.find(use.name);
    const bool holds = before != old.end() && before->second.version == use.version &&
                       !base::contains(update, use.name);
    for (const auto& variant : variants_of(use)) {
      const Pin* pin = holds ? before->second.find(variant) : nullptr;
      auto listing = fetcher.find(store, release::release_of(use.name, use.version, variant),
                                  pin != nullptr ? std::optional(pin->manifest) : std::nullopt);
      if (pin != nullptr) {
        check_pinned(listing, *pin);
      }
      builds.push_back({&use, trust, pin, std::move(listing)});
    }
  }
  std::vector<Order> orders;
  orders.reserve(builds.size());
  for (const auto& build : builds) {
    orders.push_back(build.common());
  }
  fetcher.fetch(orders);

  LockFile pins;
  std::vector<Member> members;
  for (auto& build : builds) {
    const auto source = fetcher.open(build.common(), build.trust);
    source.verify();
    build.head = source.head();
    check_same_signer(build);
    members.push_back({build.use, &build.head.manifest});
    auto& pinned = pins[build.use->name];
    pinned.version = build.use->version;
    pinned.pins.push_back({build.head.manifest.variant, build.head.digest(), build.head.signer});
  }
  check_set(members, options.targets);
  return pins;
}

} // namespace cupack::uses
