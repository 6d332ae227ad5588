#include "uses/outside.hpp"

#include "base/format.hpp"
#include "base/parallel.hpp"
#include "fetch/externals.hpp"
#include "fetch/toolkits.hpp"

namespace cupack::uses {
namespace {

template <class Work>
auto in_context(const std::string& context, const Work& work) {
  try {
    return work();
  } catch (const base::Error& error) {
    throw error.within(context);
  }
}

const fetch::ExternalPin* pin_in(const LockFile& lock, const std::string& name) {
  const auto found = lock.externals.find(name);
  return found != lock.externals.end() ? &found->second : nullptr;
}

} // namespace

void pin_outside(const recipe::Recipe& recipe, const LockFile& old, const base::Strings& update,
                 fetch::Downloader& downloader, LockFile& lock) {
  if (const auto& wanted = recipe.toolkit; wanted.version) {
    const bool holds = old.toolkit && fetch::still_pins(*old.toolkit, wanted) &&
                       !base::contains(update, fetch::toolkit_pin_name);
    lock.toolkit = holds ? *old.toolkit : in_context("cannot pin CUDA " + *wanted.version, [&] {
      return fetch::pin_toolkit(wanted, downloader);
    });
  }
  for (const auto& entry : recipe.externals) {
    const auto& name = entry.first;
    const auto& external = entry.second;
    if (!external.is_fetched()) {
      continue;
    }
    const auto known =
        fetch::known_pin(external, base::contains(update, name) ? nullptr : pin_in(old, name));
    lock.externals[name] =
        known ? *known : in_context("cannot pin the external " + base::quote(name), [&] {
          return fetch::pin_external(external, downloader);
        });
  }
}

LockFile PinnedFolders::lock_of(const recipe::Recipe& recipe) const {
  return lock_ ? *lock_ : require_lock_file(recipe.root);
}

base::Path PinnedFolders::toolkit(const recipe::Recipe& recipe) const {
  return in_context("cannot get CUDA " + recipe.toolkit.version.value(), [&] {
    const auto pin = lock_of(recipe).toolkit;
    if (!pin || !fetch::still_pins(*pin, recipe.toolkit)) {
      throw out_of_date("it does not pin that toolkit with the recipe's components");
    }
    fetch::Downloader downloader(offline_, reporter_);
    return fetch::provide_toolkit(*pin, recheck_, downloader);
  });
}

base::Path PinnedFolders::external(const recipe::Recipe& recipe, const std::string& name) const {
  return in_context("cannot get the external " + base::quote(name), [&] {
    const auto& external = recipe.externals.at(name);
    auto pin = fetch::known_pin(external, nullptr);
    if (!pin) {
      pin = fetch::known_pin(external, pin_in(lock_of(recipe), name));
    }
    if (!pin) {
      throw out_of_date("it does not pin " + std::get<recipe::PypiOrigin>(external.origin).text());
    }
    fetch::Downloader downloader(offline_, reporter_);
    return fetch::provide_external(name, external, *pin, recipe.root, recheck_, downloader);
  });
}

PinnedFolders::All PinnedFolders::all(const recipe::Recipe& recipe) const {
  All folders;
  std::vector<std::function<void()>> jobs;
  if (recipe.toolkit.version) {
    jobs.emplace_back([&] { folders.toolkit = toolkit(recipe); });
  }
  for (const auto& entry : recipe.externals) {
    if (entry.second.is_fetched()) {
      jobs.emplace_back([&, folder = &folders.externals[entry.first]] {
        *folder = external(recipe, entry.first);
      });
    }
  }
  base::parallel_for(jobs.size(), 4, [&](std::size_t index) { jobs[index](); });
  return folders;
}

} // namespace cupack::uses
