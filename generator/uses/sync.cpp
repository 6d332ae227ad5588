#include "uses/sync.hpp"

#include "base/format.hpp"
#include "install/install.hpp"
#include "install/installed.hpp"
#include "package/layout.hpp"
#include "uses/set_check.hpp"

#include <algorithm>

namespace cupack::uses {
namespace {

using package::Parts;

/// One package on its way into the prefix.
struct Job {
  const recipe::Use* use;
  Pin pin;
  package::Trust trust; ///< In the pinned signer alone.
  std::optional<Listing> listing{};
  std::optional<package::SignedManifest> head{};
  Parts parts{};
  Parts missing{};
};

base::Error out_of_date(std::string_view why) {
  return base::failure(fmt::format("{} is out of date: {}", lock_file_name, why),
                       "run 'cupack lock'");
}

const Pin& choose_variant(const recipe::Use& use, const PinnedPackage& pinned,
                          const base::Strings& choices) {
  for (const auto& choice : choices) {
    if (const Pin* pin = pinned.find(choice)) {
      return *pin;
    }
  }
  if (pinned.pins.size() > 1) {
    throw base::usage_error(
        fmt::format("{} has several variants, and {}", use.name,
                    choices.empty() ? "none was chosen" : "--variant names none"),
        "give --variant with one of " + base::join(use.variants, ", "));
  }
  return pinned.pins.front();
}

Job plan(const recipe::Recipe& recipe, const recipe::Use& use, const LockFile& lock,
         const SyncOptions& options) {
  const auto found = lock.find(use.name);
  if (found == lock.end() || found->second.version != use.version) {
    throw out_of_date(fmt::format("it does not pin {} {}", use.name, use.version));
  }
  const auto& pinned = found->second;
  const auto variants = variants_of(use);
  if (variants.size() != pinned.pins.size() ||
      !std::all_of(variants.begin(), variants.end(),
                   [&](const auto& variant) { return pinned.find(variant) != nullptr; })) {
    throw out_of_date(fmt::format("it pins other variants of {}", use.name));
  }
  const Pin& pin = choose_variant(use, pinned, options.variants);
  auto trust = trust_of(recipe, use, options.set);
  std::erase_if(trust.keys, [&](const package::PublicKey& key) { return key != pin.signer; });
  if (pin.signer ? trust.keys.empty() : !trust.allow_unsigned) {
    throw base::untrusted(
        fmt::format("the signer that {} pins for {} is not among the recipe's keys", lock_file_name,
                    use.name),
        "if the keys were changed on purpose, run 'cupack lock'");
  }
  return {&use, pin, trust};
}

std::vector<Job> plan_all(const recipe::Recipe& recipe, const SyncOptions& options) {
  const auto lock = load_lock_file(recipe.root);
  if (!lock) {
    throw base::failure(
        fmt::format("there is no {} in {}", lock_file_name, base::quote(recipe.root.string())),
        "run 'cupack lock' first");
  }
  std::vector<Job> jobs;
  base::Strings listed;
  for (const auto& use : recipe.uses) {
    jobs.push_back(plan(recipe, use, *lock, options));
    base::append(listed, use.variants);
  }
  if (lock->size() != jobs.size()) {
    throw out_of_date("it pins a package that the recipe no longer uses");
  }
  const auto is_listed = [&](const std::string& variant) {
    return base::contains(listed, variant);
  };
  if (!listed.empty() && !options.variants.empty() &&
      std::none_of(options.variants.begin(), options.variants.end(), is_listed)) {
    throw base::usage_error(
        fmt::format("no package has the variant {}", base::quote(options.variants.front())),
        "the recipe lists " + base::join(listed, ", "));
  }
  return jobs;
}

std::optional<package::SignedManifest> pinned_in(const base::Path& prefix, const Job& job) {
  try {
    auto head = package::load_manifest({prefix, job.use->name}, job.trust);
    if (head.digest() == job.pin.manifest) {
      return head;
    }
  } catch (const base::Error&) {
    // Absent, damaged or by another signer: fetch it.
  }
  return std::nullopt;
}

class Syncer {
public:
  Syncer(const recipe::Recipe& recipe, const base::Path& prefix, const SyncOptions& options,
         base::Reporter& reporter)
      : recipe_(recipe), options_(options), reporter_(reporter), jobs_(plan_all(recipe, options)),
        fetcher_(options.set.fetch, reporter), update_(prefix) {}

  Synced run() {
    read_manifests();
    choose_parts();
    Synced result;
    for (const auto& job : jobs_) {
      result.packages.push_back(stage(job));
    }
    for (const auto& name :
         options_.prune ? package::packages_in(update_.prefix()) : base::Strings()) {
      if (std::none_of(jobs_.begin(), jobs_.end(),
                       [&](const Job& job) { return job.use->name == name; })) {
        result.removed.push_back(update_.remove(name).name);
      }
    }
    update_.commit();
    return result;
  }

private:
  Order order(Job& job, Parts parts) {
    if (!job.listing) {
      job.listing = fetcher_.find(
          store_of(recipe_, *job.use, options_.set),
          release::release_of(job.use->name, job.use->version, job.pin.variant), job.pin.manifest);
      check_pinned(*job.listing, job.pin);
    }
    return {&*job.listing, std::move(parts)};
  }

  void read_manifests() {
    const Parts common{std::string(package::common_part)};
    std::vector<Order> orders;
    for (auto& job : jobs_) {
      if (job.head = pinned_in(update_.prefix(), job); !job.head) {
        orders.push_back(order(job, common));
      }
    }
    fetcher_.fetch(orders);
    std::vector<Member> members;
    for (auto& job : jobs_) {
      if (!job.head) {
        job.head = fetcher_.open(order(job, common), job.trust).head();
      }
      package::check_identity(job.head->manifest,
                              {job.use->name, job.use->version, job.pin.variant.value_or("")});
      members.push_back({job.use, &job.head->manifest});
    }
    check_set(members, options_.set.targets);
  }

  void choose_parts() {
    for (auto& job : jobs_) {
      const auto& manifest = job.head->manifest;
      const auto& targets = options_.set.targets.empty() ? job.use->targets : options_.set.targets;
      job.parts = install::select_parts(manifest, manifest.parts(),
                                        {targets.empty() ? std::nullopt : std::optional(targets)});
      install::note_unserved(manifest, job.parts, targets, reporter_);
      install::check_host(manifest, job.parts, options_.allow_foreign_host, reporter_);
      const Parts intact = install::intact_parts(update_.prefix(), manifest, job.parts);
      std::set_difference(job.parts.begin(), job.parts.end(), intact.begin(), intact.end(),
                          std::inserter(job.missing, job.missing.end()));
    }
    std::vector<Order> orders;
    for (auto& job : jobs_) {
      if (!job.missing.empty()) {
        orders.push_back(order(job, job.missing));
      }
    }
    fetcher_.fetch(orders);
  }

  install::Outcome stage(const Job& job) {
    if (!job.missing.empty()) {
      fetcher_.open({&*job.listing, job.missing}, job.trust)
          .extract(job.missing, update_.staging_for(job.head->manifest, job.missing));
    }
    return update_.put(*job.head, job.parts);
  }

  const recipe::Recipe& recipe_;
  const SyncOptions& options_;
  base::Reporter& reporter_;
  std::vector<Job> jobs_;
  Fetcher fetcher_;
  install::Update update_;
};

} // namespace

Synced sync(const recipe::Recipe& recipe, const base::Path& prefix, const SyncOptions& options,
            base::Reporter& reporter) {
  return Syncer(recipe, prefix, options, reporter).run();
}

} // namespace cupack::uses
