#pragma once

#include "compile/modules/job_steps.hpp"
#include "compile/plan/library_planner.hpp"

namespace cupack::compile {

/// Compiles one source of a static or shared module, for all its targets.
NvccCommand object_command(const JobSteps& steps, const std::string& source);

/// The bytes of the module's .a or .so.
std::string build_library(JobSteps& steps, const LibraryPlanner& planner, bool strip);

} // namespace cupack::compile
