#pragma once

#include "compile/modules/job_steps.hpp"
#include "compile/modules/ptx_sharing.hpp"

namespace cupack::compile {

struct BuiltImage {
  std::string bytes{};
  std::optional<target::Target> ptx_from{}; ///< Under --share-ptx: whose PTX was assembled.
};

/// One image of a fatbin, ptx or relocatable module. `sharing` may be null.
BuiltImage build_image(JobSteps& steps, const target::Target& target, PtxSharing* sharing);

} // namespace cupack::compile
