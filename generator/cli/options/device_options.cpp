#include "cli/options/device_options.hpp"

#include "base/format.hpp"
#include "libcupack/loader/choice.hpp"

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

target::CudaVersion read_driver(std::string_view word) {
  const auto cuda = target::CudaVersion::parse(word);
  if (cuda && cuda->major >= 7 && cuda->minor < 10) {
    return *cuda;
  }
  const auto branch = word.substr(0, word.find('.'));
  const auto of_release = branch.size() == 3 ? target::cuda_of_driver_release(word) : std::nullopt;
  if (!of_release) {
    throw base::usage_error(
        fmt::format("{} is not a driver version that cupack knows", base::quote(word)),
        "write the CUDA version that it supports, as 12.4, or its release, as 550.54");
  }
  return *of_release;
}

} // namespace

std::vector<target::Device> described_devices(const Arguments& arguments) {
  std::vector<target::CudaVersion> drivers;
  for (const auto& word : words_of(arguments, "--driver")) {
    drivers.push_back(read_driver(word));
  }
  if (drivers.empty()) {
    drivers.push_back(loader::any_driver);
  } else if (!arguments.has("--gpu")) {
    throw base::usage_error("--driver needs --gpu",
                            "name a GPU too, or leave both out to check the GPUs present");
  }
  std::vector<target::Device> devices;
  for (const auto& word : words_of(arguments, "--gpu")) {
    const auto at = word.find('@');
    const auto capability = read_capability(word.substr(0, at));
    for (const auto driver :
         at == std::string::npos ? drivers : std::vector{read_driver(word.substr(at + 1))}) {
      if (std::none_of(devices.begin(), devices.end(), [&](const target::Device& known) {
            return known.capability == capability && known.driver == driver;
          })) {
        devices.push_back({capability, driver});
      }
    }
  }
  return devices;
}

} // namespace cupack::cli
