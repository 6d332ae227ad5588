#pragma once

#include "base/reporter.hpp"
#include "cli/command.hpp"
#include "target/compatibility.hpp"

namespace cupack::cli {

struct DescribedDevices {
  std::vector<target::Device> devices{};
  /// A driver release that is too new to be known. It stands as loader::any_driver.
  std::optional<std::string> future_release{};
};

/// Each --gpu with each --driver, or with the driver after its '@'. A pair that cannot exist gets a
/// note, and is passed over unless that would leave its GPU or its driver unused.
DescribedDevices described_devices(const Arguments& arguments, base::Reporter& reporter);

} // namespace cupack::cli
