#include "uses/lock.hpp"

#include "base/format.hpp"
#include "package/layout.hpp"
#include "uses/outside.hpp"
#include "uses/requirements.hpp"

#include <algorithm>

namespace cupack::uses {
namespace {

struct BuildToPin {
  const recipe::Use* use;
  package::Trust trust;
  const Pin* pin; ///< The pin that it must still match, or null.
  PublishedRelease published;
  package::SignedManifest head{};

  PartsRequest common() const { return {&published, {std::string(package::common_part)}}; }
};

void check_update_names(const recipe::Recipe& recipe, const base::Strings& update) {
  base::Strings names;
  for (const auto& use : recipe.uses) {
    names.push_back(use.name);
  }
  for (const auto& external : recipe.externals) {
    names.push_back(external.first);
  }
  if (recipe.toolkit.version) {
    names.emplace_back(fetch::toolkit_pin_name);
  }
  for (const auto& name : update) {
    if (!base::contains(names, name)) {
      throw base::usage_error(name == fetch::toolkit_pin_name
                                  ? "the recipe has no [toolkit] with a 'version'"
                                  : fmt::format("the recipe has no [uses.{0}] or [external.{0}]",
                                                base::printable(name)),
                              base::did_you_mean(name, names));
    }
  }
}

/// Refuses a change of signer while the recipe still lists the pinned key. Removing that key from
/// the recipe is how a user accepts its replacement.
void check_same_signer(const BuildToPin& build) {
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
              const UsesOptions& options, base::Reporter& reporter) {
  check_update_names(recipe, update);
  Fetcher fetcher(options.fetch, reporter);
  std::vector<BuildToPin> builds;
  for (const auto& use : recipe.uses) {
    const auto trust = trust_of(recipe, use, options);
    const auto store = store_of(recipe, use, options);
    const auto before = old.packages.find(use.name);
    const bool holds = before != old.packages.end() && before->second.version == use.version &&
                       !base::contains(update, use.name);
    for (const auto& variant : variants_of(use)) {
      const Pin* pin = holds ? before->second.find(variant) : nullptr;
      auto published = fetcher.find(store, release::release_id(use.name, use.version, variant),
                                    pin != nullptr ? std::optional(pin->manifest) : std::nullopt);
      if (pin != nullptr) {
        check_pinned(published, *pin);
      }
      builds.push_back({&use, trust, pin, std::move(published)});
    }
  }
  std::vector<PartsRequest> requests;
  requests.reserve(builds.size());
  for (const auto& build : builds) {
    requests.push_back(build.common());
  }
  fetcher.fetch(requests);

  LockFile pins;
  std::vector<UsedPackage> used_packages;
  for (auto& build : builds) {
    const auto source = fetcher.open(build.common(), build.trust);
    source.verify();
    build.head = source.head();
    check_same_signer(build);
    used_packages.push_back({build.use, &build.head.manifest});
    auto& pinned = pins.packages[build.use->name];
    pinned.version = build.use->version;
    pinned.pins.push_back({build.head.manifest.variant, build.head.digest(), build.head.signer});
  }
  check_requirements(used_packages, options.targets);
  fetch::Downloader downloader(options.fetch.offline, reporter);
  pin_outside(recipe, old, update, downloader, pins);
  return pins;
}

} // namespace cupack::uses
