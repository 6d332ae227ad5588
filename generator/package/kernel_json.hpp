#pragma once

#include "base/json.hpp"
#include "target/kernel.hpp"

#include <vector>

namespace cupack::package {

/// Reports name a parameter's offset and size. A manifest has [offset, size], since every program
/// that opens the package hashes it whole, and those names would be up to half of it.
enum class ParameterForm { named, pair };

base::Json parameters_to_json(const target::Kernel& kernel, ParameterForm form);
base::Json kernels_to_json(const std::vector<target::Kernel>& kernels, ParameterForm form);
/// Reads the `pair` form.
std::vector<target::Kernel> kernels_from_json(const base::Json& list);

} // namespace cupack::package
