#pragma once

#include "package/manifest.hpp"

// Which GPUs a report covers, and which targets a module has.
namespace cupack::report {

using Gpus = std::set<target::Capability>;

/// Stands for every GPU of a generation that does not exist yet. Only plain PTX reaches it.
constexpr target::Capability future_gpu{99, 0};

/// The GPUs that exist, any other that the package is built for, and future_gpu.
Gpus gpus_to_consider(const package::Manifest& manifest);
/// "8.9", or "future".
std::string gpu_name(target::Capability gpu);
base::Strings gpu_names(const Gpus& gpus);

/// Of its images or its library.
target::Targets targets_of(const package::Module& module);
/// Null if there is none for just that target.
const package::Image* image_of(const package::Module& module, const target::Target& target);

} // namespace cupack::report
