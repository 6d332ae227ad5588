#pragma once

#include "compile/modules/job_result.hpp"

namespace cupack::compile {

/// What a build system must watch to know when to build again. The paths are absolute and sorted,
/// and all exist: Ninja would rebuild for ever for a missing one.
struct RebuildTriggers {
  base::Strings files{};
  base::Strings folders{}; ///< Where a new source or header would change the result.
};

RebuildTriggers find_rebuild_triggers(const Project& project, const ConfigOptions& options,
                                      const ModuleResults& results,
                                      const std::vector<CopiedFile>& copies);

} // namespace cupack::compile
