#pragma once

#include "cli/command.hpp"
#include "uses/uses.hpp"

// The options that `lock` and `sync` share.
namespace cupack::cli {

/// PATH, then `own`, then the shared options.
std::vector<Option> with_uses_options(const std::vector<Option>& own);

recipe::Recipe recipe_with_uses(const Arguments& arguments);
uses::UsesOptions uses_options(const Arguments& arguments);

} // namespace cupack::cli
