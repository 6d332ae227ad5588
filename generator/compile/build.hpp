#pragma once

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/reporter.hpp"
#include "compile/options.hpp"

namespace cupack::compile {

struct Result {
  base::Json receipt{}; ///< Whole, on failure too.
  std::optional<base::Error> error{};
  std::string trace{}; ///< If Options::trace is set.
};

/// From a recipe to a package tree. On failure the tree is as it was.
Result build(const Options& options, base::Reporter& reporter);

/// For a build whose options were refused.
Result never_started(const base::Error& error);

} // namespace cupack::compile
