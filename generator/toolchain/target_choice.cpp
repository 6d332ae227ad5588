#include "toolchain/target_choice.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "target/compatibility.hpp"
#include "toolchain/gpus.hpp"

#include <algorithm>

namespace cupack::toolchain {
namespace {

using target::CudaVersion;
using target::Scope;
using target::Target;

std::optional<CudaVersion> first_supporting_toolkit(const Target& target) {
  const auto first = target::first_cuda_for(target.capability);
  if (!first || target.scope == Scope::plain) {
    return first;
  }
  return std::max(*first, CudaVersion{12, target.scope == Scope::family ? 9 : 0});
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

/// A list of targets, and where it was written.
struct TargetList {
  std::string source;
  std::string text{};
  target::Dialect dialect = target::Dialect::cupack;
  const target::Request* of_recipe = nullptr;

  target::Request parse() const {
    try {
      return of_recipe != nullptr ? *of_recipe : target::parse_request(text, dialect);
    } catch (const base::Error& error) {
      throw error.within(source);
    }
  }
};

std::vector<TargetList> lists_by_precedence(const std::optional<std::string>& flag,
                                            const std::optional<target::Request>& recipe) {
  std::vector<TargetList> lists;
  if (flag) {
    lists.push_back({"--targets", *flag});
  }
  for (const auto& name : target_variables()) {
    const auto dialect = name == "CUDAARCHS"              ? target::Dialect::cmake
                         : name == "TORCH_CUDA_ARCH_LIST" ? target::Dialect::torch
                                                          : target::Dialect::cupack;
    const auto value = base::variable(name);
    const bool off = dialect == target::Dialect::cmake &&
                     base::contains({"off", "false", "no", "0"}, base::lower(value.value_or("")));
    if (value && !off) {
      lists.push_back({name, *value, dialect});
    }
    if (recipe && name == "CUPACK_TARGETS") {
      lists.push_back({.source = "the recipe", .of_recipe = &*recipe});
    }
  }
  return lists;
}

/// Turns requests into one toolkit's targets. It looks for GPUs once at most.
class TargetResolver {
public:
  TargetResolver(const Toolchain& toolchain, base::Reporter& reporter)
      : toolchain_(toolchain), reporter_(reporter) {}

  /// Empty only if the request has "native?", and that gave nothing.
  target::Targets resolve(const target::Request& request) {
    target::Targets targets;
    if (request.native || request.native_if_present) {
      targets = native(request.native);
      if (targets.empty() && request.native) {
        throw base::failure("'native' needs a GPU, and none is known" + why_no_gpu(),
                            "name the GPUs to build for, as in --targets 80,90, or write "
                            "\"native?\" to leave it out where there is none");
      }
      if (survey().gpus.empty()) {
        reporter_.note("leaving out 'native?', since no GPU is known" + why_no_gpu());
      }
    }
    add_named(request, targets);
    if (request.newest) {
      targets.insert(newest());
    }
    if (request.newest_ptx) {
      targets.insert(newest().as_ptx());
    }
    if (request.all || request.all_major) {
      add_all(toolchain_, !request.all, targets);
    }
    if (targets.empty() && !request.native_if_present) {
      throw base::usage_error(fmt::format("CUDA {} has none of the targets {}",
                                          toolchain_.version().text(), request.text()),
                              "add one that it has; 'cupack probe' lists them");
    }
    return targets;
  }

  bool asked_gpus() const { return survey_.has_value(); }

  /// For a build that names no targets.
  TargetChoice by_default() {
    TargetChoice choice{native(true), "the GPUs present"};
    if (choice.targets.empty()) {
      reporter_.note("no GPU is known" + why_no_gpu());
      choice.chosen_by = "the default, all-major";
      add_all(toolchain_, true, choice.targets);
    }
    return choice;
  }

private:
  Target newest() const { return {toolchain_.targets.rbegin()->capability}; }

  const GpuSurvey& survey() {
    if (!survey_) {
      survey_ = survey_gpus();
    }
    return *survey_;
  }

  std::string why_no_gpu() {
    return survey().notes.empty() ? "" : fmt::format(" ({})", base::join(survey().notes, "; "));
  }

  void add_named(const target::Request& request, target::Targets& targets) const {
    for (const auto& target : request.required) {
      if (!toolchain_.supports(target)) {
        throw unsupported(target, toolchain_);
      }
      targets.insert(target);
    }
    for (const auto& target : request.if_supported) {
      if (toolchain_.supports(target)) {
        targets.insert(target);
      } else {
        note_left_out(target);
      }
    }
  }

  void note_left_out(const Target& target) const {
    reporter_.note(fmt::format("leaving out {}, which CUDA {} lacks", target.name(),
                               toolchain_.version().text()));
  }

  /// Nothing if the GPU is too old for the toolkit.
  std::optional<Target> target_for(target::Capability gpu) const {
    if (toolchain_.supports(Target{gpu})) {
      return Target{gpu};
    }
    target::Targets plain;
    for (const auto& target : toolchain_.targets) {
      if (target.scope == Scope::plain) {
        plain.insert({target, target.as_ptx()});
      }
    }
    const auto best = target::best_for(plain, gpu);
    if (best) {
      reporter_.note(fmt::format("CUDA {} does not know compute capability {}; {} is the best "
                                 "that runs on that GPU",
                                 toolchain_.version().text(), gpu.text(), best->name()));
    }
    return best;
  }

  /// A GPU that is too old for the toolkit is an Error if `required`, and is otherwise left out.
  target::Targets native(bool required) {
    std::set<target::Capability> present;
    for (const auto& gpu : survey().gpus) {
      if (gpu.capability) {
        present.insert(*gpu.capability);
      } else {
        reporter_.warning(fmt::format("the compute capability of GPU {} is unknown, so nothing is "
                                      "built for it; name it with --targets",
                                      gpu.index));
      }
    }
    target::Targets targets;
    for (const auto& gpu : present) {
      if (const auto target = target_for(gpu)) {
        targets.insert(*target);
      } else if (required) {
        throw unsupported(Target{gpu}, toolchain_).within("cannot build for a GPU that is present");
      } else {
        note_left_out(Target{gpu});
      }
    }
    return targets;
  }

  const Toolchain& toolchain_;
  base::Reporter& reporter_;
  std::optional<GpuSurvey> survey_;
};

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
  std::optional<TargetResolver> resolver;
  if (toolchain != nullptr) {
    resolver.emplace(*toolchain, reporter);
  }
  std::optional<TargetChoice> choice;
  for (const auto& list : lists_by_precedence(flag, recipe)) {
    if (!choice) {
      const auto request = list.parse();
      auto targets = resolver ? resolver->resolve(request) : request.required;
      if (!targets.empty() || !request.native_if_present) {
        choice = {std::move(targets), list.source};
      }
    } else if (list.of_recipe == nullptr) {
      reporter.note(fmt::format("{} is {}, but {} comes first", list.source, base::quote(list.text),
                                choice->chosen_by));
    }
  }
  if (!choice) {
    choice = resolver ? resolver->by_default() : TargetChoice();
  }
  choice->asked_gpus = resolver && resolver->asked_gpus();
  return *choice;
}

} // namespace cupack::toolchain
