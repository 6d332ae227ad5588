#pragma once

#include "recipe/recipe.hpp"
#include "release/fetcher.hpp"
#include "uses/lock_file.hpp"

// What `lock` and `sync` share: the meaning of a [uses] table.
namespace cupack::uses {

using release::Fetcher;
using release::PartsRequest;
using release::PublishedRelease;

struct UsesOptions {
  release::FetchOptions fetch{};
  std::optional<std::string> from{}; ///< In place of every package's own `from`.
  bool allow_unsigned = false;       ///< For packages that list no keys.
  target::Targets targets{};         ///< Wanted of every package.
};

/// The variants that `use` lists, sorted, or one empty value if it lists none.
std::vector<std::optional<std::string>> variants_of(const recipe::Use& use);
/// The keys that `use` lists. Listing none is a usage Error unless unsigned packages are allowed.
package::Trust trust_of(const recipe::Recipe& recipe, const recipe::Use& use,
                        const UsesOptions& options);
std::shared_ptr<release::Store> store_of(const recipe::Recipe& recipe, const recipe::Use& use,
                                         const UsesOptions& options);

/// Refuses a release whose manifest is not the pinned one.
void check_pinned(const PublishedRelease& published, const Pin& pin);

} // namespace cupack::uses
