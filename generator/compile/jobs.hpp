#pragma once

#include "compile/assembly.hpp"

namespace cupack::compile {

/// Makes every compiled module into `assembly`. Returns why the build fails, if it does: the first
/// failure, or all of them under --keep-going and --cache-only.
std::optional<base::Error> run_jobs(Engine& engine, const Project& project, Assembly& assembly);

} // namespace cupack::compile
