#include "cli/options/device_options.hpp"

#include "base/format.hpp"
#include "libcupack/loader/choice.hpp"
#include "report/check.hpp"

#include <algorithm>

namespace cupack::cli {
namespace {

base::Strings words_of(const Arguments& arguments, std::string_view option) {
  base::Strings words;
  for (const auto& value : arguments.values(option)) {
    const auto pieces = base::split(value, ",; \t\r\n");
    if (pieces.empty()) {
      throw base::usage_error(fmt::format("{} is empty", option), "see 'cupack check --help'");
    }
    words.insert(words.end(), pieces.begin(), pieces.end());
  }
  return words;
}

target::Capability read_capability(std::string_view word) {
  const std::string lower = base::lower(word);
  const auto capability = target::Capability::parse(lower.substr(lower.starts_with("sm_") ? 3 : 0));
  if (!capability) {
    throw base::usage_error(fmt::format("{} is not a compute capability", base::quote(word)),
                            "write it as 8.9, as 'cupack probe' shows it");
  }
  return *capability;
}

target::CudaVersion read_driver(std::string_view word, DescribedDevices& described) {
  if (const auto cuda = target::CudaVersion::parse(word); cuda && target::can_exist(*cuda)) {
    return *cuda;
  }
  if (const auto cuda = target::cuda_of_driver_release(word)) {
    return *cuda;
  }
  if (target::is_future_driver_release(word)) {
    described.future_release = word;
    return loader::any_driver;
  }
  throw base::usage_error(
      fmt::format("{} is not a driver version that cupack knows", base::quote(word)),
      "write the CUDA version that it supports, as 12.4, or its release, as 550.54");
}

/// Whether a pair that cannot exist is only a by-product of pairing each GPU with each driver: its
/// GPU, or its driver, is also in one of `pairs` that can.
template <class Part>
bool has_a_possible_pair(const target::Device& pair, const std::vector<target::Device>& pairs,
                         Part target::Device::*part) {
  return std::any_of(pairs.begin(), pairs.end(), [&](const target::Device& other) {
    return other.*part == pair.*part && !report::why_impossible(other);
  });
}

} // namespace

DescribedDevices described_devices(const Arguments& arguments, base::Reporter& reporter) {
  DescribedDevices described;
  std::vector<target::CudaVersion> drivers;
  for (const auto& word : words_of(arguments, "--driver")) {
    drivers.push_back(read_driver(word, described));
  }
  if (drivers.empty()) {
    drivers.push_back(loader::any_driver);
  } else if (!arguments.has("--gpu")) {
    throw base::usage_error("--driver needs --gpu",
                            "name a GPU too, or leave both out to check the GPUs present");
  }
  auto& devices = described.devices;
  std::vector<target::Device> asked_for; // Whether or not they can exist.
  for (const auto& word : words_of(arguments, "--gpu")) {
    const auto at = word.find('@');
    const auto capability = read_capability(word.substr(0, at));
    std::vector<target::Device> pairs;
    for (const auto driver : at == std::string::npos
                                 ? drivers
                                 : std::vector{read_driver(word.substr(at + 1), described)}) {
      pairs.push_back({capability, driver});
      if (std::find(devices.begin(), devices.end(), pairs.back()) == devices.end()) {
        devices.push_back(pairs.back());
      }
    }
    if (!has_a_possible_pair(pairs.front(), pairs, &target::Device::capability)) {
      asked_for.insert(asked_for.end(), pairs.begin(), pairs.end());
    }
  }
  const auto all = devices;
  std::erase_if(devices, [&](const target::Device& device) {
    const auto why = report::why_impossible(device);
    if (!why) {
      return false;
    }
    const bool passed_over = std::count(asked_for.begin(), asked_for.end(), device) == 0 &&
                             has_a_possible_pair(device, all, &target::Device::driver);
    reporter.note(fmt::format("no machine has {}: {}{}", loader::describe(device), *why,
                              passed_over ? "; passing over that pair" : ""));
    return passed_over;
  });
  return described;
}

} // namespace cupack::cli
