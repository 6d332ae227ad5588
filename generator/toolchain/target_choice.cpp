#include "toolchain/target_choice.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "target/compatibility.hpp"
#include "toolchain/gpus.hpp"

#include <algorithm>
#include <array>

namespace cupack::toolchain {
namespace {

using target::CudaVersion;
using target::Scope;
using target::Target;

std::optional<CudaVersion> first_supporting_toolkit(const Target& target) {
  constexpr std::array<std::pair<int, CudaVersion>, 12> introduced{{{80, {11, 0}},
                                                                    {86, {11, 1}},
                                                                    {87, {11, 4}},
                                                                    {88, {13, 0}},
                                                                    {89, {11, 8}},
                                                                    {90, {11, 8}},
                                                                    {100, {12, 8}},
                                                                    {101, {12, 8}},
                                                                    {103, {12, 9}},
                                                                    {110, {13, 0}},
                                                                    {120, {12, 8}},
                                                                    {121, {12, 9}}}};
  for (const auto& [number, version] : introduced) {
    if (number == target.capability.number()) {
      const CudaVersion suffix{12, target.scope == Scope::family ? 9 : 0};
      return target.scope == Scope::plain ? version : std::max(version, suffix);
    }
  }
  return std::nullopt;
}

/// nvcc's -arch=all and all-major: machine code, and PTX for the newest major version.
void add_all(const Toolchain& toolchain, bool major_only, target::Targets& targets) {
  std::optional<Target> newest_major;
  for (const auto& target : toolchain.targets) {
    const bool major = target.capability.minor == 0 || target == *toolchain.targets.begin();
    if (target.scope == Scope::plain && (major || !major_only)) {
      targets.insert(target);
      newest_major = major ? target : newest_major;
    }
  }
  targets.insert(newest_major.value().as_ptx());
}

Target target_for_gpu(target::Capability gpu, const Toolchain& toolchain,
                      base::Reporter& reporter) {
  if (toolchain.supports(Target{gpu})) {
    return Target{gpu};
  }
  target::Targets plain;
  for (const auto& target : toolchain.targets) {
    if (target.scope == Scope::plain) {
      plain.insert({target, target.as_ptx()});
    }
  }
  const auto best = target::best_for(plain, gpu);
  if (!best) {
    throw unsupported(Target{gpu}, toolchain).within("cannot build for a GPU that is present");
  }
  reporter.note(fmt::format("CUDA {} does not know compute capability {}; {} is the best that runs "
                            "on that GPU",
                            toolchain.version().text(), gpu.text(), best->name()));
  return *best;
}

void add_native(const GpuSurvey& survey, const Toolchain& toolchain, base::Reporter& reporter,
                target::Targets& targets) {
  std::set<target::Capability> present;
  for (const auto& gpu : survey.gpus) {
    if (gpu.capability) {
      present.insert(*gpu.capability);
    } else {
      reporter.warning(fmt::format("the compute capability of GPU {} is unknown, so nothing is "
                                   "built for it; name it with --targets",
                                   gpu.index));
    }
  }
  for (const auto& gpu : present) {
    targets.insert(target_for_gpu(gpu, toolchain, reporter));
  }
}

std::string why_no_gpu(const GpuSurvey& survey) {
  return survey.notes.empty() ? "" : fmt::format(" ({})", base::join(survey.notes, "; "));
}

void resolve_request(const target::Request& request, const Toolchain& toolchain,
                     base::Reporter& reporter, TargetChoice& choice) {
  if (request.native) {
    const auto survey = survey_gpus();
    add_native(survey, toolchain, reporter, choice.targets);
    if (choice.targets.empty()) {
      throw base::failure("'native' needs a GPU, and none is known" + why_no_gpu(survey),
                          "name the GPUs to build for, as in --targets 80,90");
    }
  }
  for (const auto& target : request.required) {
    if (!toolchain.supports(target)) {
      throw unsupported(target, toolchain);
    }
    choice.targets.insert(target);
  }
  for (const auto& target : request.if_supported) {
    if (toolchain.supports(target)) {
      choice.targets.insert(target);
    } else {
      reporter.note(fmt::format("leaving out {}, which CUDA {} lacks", target.name(),
                                toolchain.version().text()));
    }
  }
  if (request.all || request.all_major) {
    add_all(toolchain, !request.all, choice.targets);
  }
  if (choice.targets.empty()) {
    throw base::usage_error(fmt::format("CUDA {} has none of the targets {}",
                                        toolchain.version().text(), request.text()),
                            "add one that it has; 'cupack probe' lists them");
  }
}

std::optional<target::Request> request_by_precedence(const std::optional<std::string>& flag,
                                                     const std::optional<target::Request>& recipe,
                                                     base::Reporter& reporter,
                                                     std::string& chosen_by) {
  std::optional<target::Request> request;
  const auto take = [&](const std::string& source, const std::string& text) {
    const auto dialect = source == "CUDAARCHS"              ? target::Dialect::cmake
                         : source == "TORCH_CUDA_ARCH_LIST" ? target::Dialect::torch
                                                            : target::Dialect::cupack;
    try {
      request = target::parse_request(text, dialect);
    } catch (const base::Error& error) {
      throw error.within(source);
    }
    chosen_by = source;
  };
  if (flag) {
    take("--targets", *flag);
  }
  for (const auto& name : target_variables()) {
    const auto value = base::variable(name);
    const bool off = name == "CUDAARCHS" &&
                     base::contains({"off", "false", "no", "0"}, base::lower(value.value_or("")));
    if (value && !off && request) {
      reporter.note(
          fmt::format("{} is {}, but {} comes first", name, base::quote(*value), chosen_by));
    } else if (value && !off) {
      take(name, *value);
    }
    if (!request && recipe) {
      request = recipe;
      chosen_by = "the recipe";
    }
  }
  return request;
}

} // namespace

const base::Strings& target_variables() {
  static const base::Strings names{"CUPACK_TARGETS", "CUDA_COMPUTE_CAP", "CUDAARCHS",
                                   "TORCH_CUDA_ARCH_LIST"};
  return names;
}

base::Error unsupported(const Target& target, const Toolchain& toolchain) {
  const auto cuda = toolchain.version();
  const auto number = target.capability.number();
  const auto refuse = [&](std::string_view why, std::string_view remedy) {
    const auto word = target.as_machine().name().substr(3);
    return base::usage_error(
        fmt::format("cannot build for {}: {}", target.name(), why),
        fmt::format("write \"{}?\" to leave it out on this toolkit, or {}", word, remedy));
  };
  const auto& known = target::known_capabilities();
  if (number == 101 && cuda.major >= 13) {
    return refuse("CUDA 13 renamed it to sm_110", "write 110");
  }
  if (target.capability < toolchain.targets.begin()->capability &&
      (number < 50 || std::binary_search(known.begin(), known.end(), target.capability))) {
    return refuse(fmt::format("CUDA {} no longer supports it; it was dropped", cuda.text()),
                  fmt::format("choose a CUDA {} one with --nvcc", number < 50 ? 11 : 12));
  }
  if (const auto first = first_supporting_toolkit(target); first && *first > cuda) {
    return refuse(
        fmt::format("it needs CUDA {} or newer, and this is CUDA {}", first->text(), cuda.text()),
        "choose a newer one with --nvcc");
  }
  if (target.capability > toolchain.targets.rbegin()->capability) {
    return refuse(fmt::format("it needs a toolkit newer than CUDA {}", cuda.text()),
                  "choose a newer one with --nvcc");
  }
  return refuse(fmt::format("CUDA {} has no such target", cuda.text()),
                "pick one that 'cupack probe' lists");
}

TargetChoice choose_targets(const std::optional<std::string>& flag,
                            const std::optional<target::Request>& recipe,
                            const Toolchain* toolchain, base::Reporter& reporter) {
  TargetChoice choice;
  const auto request = request_by_precedence(flag, recipe, reporter, choice.chosen_by);
  if (toolchain == nullptr) {
    choice.targets = request ? request->required : target::Targets();
  } else if (request) {
    resolve_request(*request, *toolchain, reporter, choice);
  } else {
    const auto survey = survey_gpus();
    choice = {.chosen_by = "the GPUs present"};
    add_native(survey, *toolchain, reporter, choice.targets);
    if (choice.targets.empty()) {
      reporter.note("no GPU is known" + why_no_gpu(survey));
      choice.chosen_by = "the default, all-major";
      add_all(*toolchain, true, choice.targets);
    }
  }
  return choice;
}

} // namespace cupack::toolchain
