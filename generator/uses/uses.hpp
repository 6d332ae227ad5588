#pragma once

#include "recipe/recipe.hpp"
#include "uses/fetcher.hpp"
#include "uses/lock_file.hpp"

// What `lock` and `sync` share: the meaning of a [uses] table.
namespace cupack::uses {

struct SetOptions {
  FetchOptions fetch{};
  std::optional<std::string> from{}; ///< In place of every package's own `from`.
  bool allow_unsigned = false;       ///< For packages that list no keys.
  target::Targets targets{};         ///< Wanted of every package.
};

/// Sorted; just "no variant" if none is listed.
std::vector<std::optional<std::string>> variants_of(const recipe::Use& use);
package::Trust trust_of(const recipe::Recipe& recipe, const recipe::Use& use,
                        const SetOptions& options);
std::shared_ptr<release::Store> store_of(const recipe::Recipe& recipe, const recipe::Use& use,
                                         const SetOptions& options);

/// Refuses a release whose manifest is not the pinned one.
void check_pinned(const Listing& listing, const Pin& pin);

} // namespace cupack::uses
