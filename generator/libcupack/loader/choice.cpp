#include "libcupack/loader/choice.hpp"

#include "base/format.hpp"
#include "base/text.hpp"
#include "target/target.hpp"

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace cupack::loader {
namespace {

std::string remedy_for_refusal(driver::Result result) {
  switch (result) {
  case driver::Result::unsupported_ptx_version:
    return "update the driver, or build machine code for this GPU";
  case driver::Result::jit_compiler_not_found:
    return "install the driver's libnvidia-ptxjitcompiler, or build machine code for this GPU";
  case driver::Result::jit_compilation_disabled:
    return "unset CUDA_DISABLE_PTX_JIT, or build machine code for this GPU";
  default:
    return "build the package for this GPU, with a toolkit no newer than the driver";
  }
}

Error no_image(std::string_view module, const target::Device& device,
               std::vector<Rejection>& rejected) {
  std::sort(rejected.begin(), rejected.end(),
            [](const Rejection& a, const Rejection& b) { return a.target < b.target; });
  std::string message =
      fmt::format("module {} has no image that runs on {}", base::quote(module), describe(device));
  std::string log;
  int driver_code = 0;
  for (const auto& rejection : rejected) {
    message += fmt::format("\n  {} {}", rejection.target.name(), rejection.refusal.reason);
    if (!rejection.log.empty()) {
      log += fmt::format("{}: {}\n", rejection.target.name(), rejection.log);
    }
    driver_code = rejection.driver_code != 0 ? rejection.driver_code : driver_code;
  }
  return {CUPACK_ERROR_NO_IMAGE, message,
          rejected.empty() ? "its targets are unknown to this release: update cupack"
                           : base::join(remedies(rejected), "; or "),
          log, driver_code};
}

} // namespace

Choice choose(const std::vector<target::Needs>& images, const target::Device& device,
              const std::function<bool(const target::Target&)>& is_present) {
  Choice choice;
  for (const std::size_t index : target::rank(images, device)) {
    const auto& target = images[index].target;
    if (is_present(target)) {
      choice.usable.push_back(index);
    } else {
      choice.passed_over.push_back(
          {target,
           {"would run, but was left out of this copy of the package",
            fmt::format(
                "install or embed it with {} among --targets, or install that target's wheel",
                target.name())}});
    }
  }
  return choice;
}

std::vector<Rejection> all_rejections(const std::vector<target::Needs>& images,
                                      const target::Device& device,
                                      const std::vector<Rejection>& passed_over) {
  std::vector<Rejection> rejected;
  for (const auto& image : images) {
    if (auto refusal = target::refusal(image, device)) {
      rejected.push_back({image.target, std::move(*refusal)});
    }
  }
  rejected.insert(rejected.end(), passed_over.begin(), passed_over.end());
  // If the package has an image for this GPU, building for the GPU is no remedy.
  const auto suits_gpu = [&](const Rejection& rejection) {
    return target::runs_on(rejection.target, device.capability);
  };
  const auto suitable = std::find_if(rejected.begin(), rejected.end(), suits_gpu);
  for (auto& rejection : rejected) {
    if (suitable != rejected.end() && !suits_gpu(rejection)) {
      rejection.refusal.remedy = suitable->refusal.remedy;
    }
  }
  return rejected;
}

std::vector<target::Needs> needs_of(const package::Module& module) {
  std::vector<target::Needs> needs;
  needs.reserve(module.images.size());
  for (const auto& image : module.images) {
    needs.push_back(image.needs());
  }
  return needs;
}

Rejection rejection_by_driver(const target::Target& target, const driver::Error& error) {
  return {target,
          {"was refused by the driver: " + error.message(), remedy_for_refusal(error.result())},
          static_cast<int>(error.result()),
          error.log()};
}

base::Strings remedies(const std::vector<Rejection>& rejected) {
  base::Strings list;
  for (const auto& rejection : rejected) {
    if (!base::contains(list, rejection.refusal.remedy)) {
      list.push_back(rejection.refusal.remedy);
    }
  }
  return list;
}

std::string describe(const target::Device& device) {
  return fmt::format("compute capability {}{}", device.capability.text(),
                     device.driver == any_driver
                         ? ""
                         : fmt::format(" with a CUDA {} driver", device.driver.text()));
}

NoImage::NoImage(std::string_view module, const target::Device& device,
                 std::vector<Rejection> rejected)
    : Error(no_image(module, device, rejected)), rejected_(std::move(rejected)) {}

} // namespace cupack::loader
