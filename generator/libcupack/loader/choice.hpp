#pragma once

#include "base/text.hpp"
#include "driver/api.hpp"
#include "libcupack/loader/error.hpp"
#include "package/manifest.hpp"
#include "target/target.hpp"

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace cupack::loader {

/// Stands for a driver that is new enough for anything.
constexpr target::CudaVersion any_driver{9999, 0};

struct Rejection {
  target::Target target{};
  target::Refusal refusal{};
  /// Set if it was the driver that refused.
  int driver_code = 0;
  std::string log{};
};

/// Which of a module's images to try on a device.
struct Choice {
  std::vector<std::size_t> usable{};    ///< Indices of images, best first.
  std::vector<Rejection> passed_over{}; ///< They suit the device, but are absent or were refused.
};

/// A package may have been installed or embedded for only some targets; `is_present` is asked about
/// those that would run.
Choice choose(const std::vector<target::Needs>& images, const target::Device& device,
              const std::function<bool(const target::Target&)>& is_present);
/// `passed_over`, and the images that do not suit the device. choose() leaves those out because
/// formatting their reasons takes longer than choosing.
std::vector<Rejection> all_rejections(const std::vector<target::Needs>& images,
                                      const target::Device& device,
                                      const std::vector<Rejection>& passed_over);
std::vector<target::Needs> needs_of(const package::Module& module);

Rejection rejection_by_driver(const target::Target& target, const driver::Error& error);
/// Each remedy once.
base::Strings remedies(const std::vector<Rejection>& rejected);

/// "compute capability 8.9 with a CUDA 12.4 driver".
std::string describe(const target::Device& device);

/// Nothing fits: the message lists each image with its reason.
class NoImage : public Error {
public:
  NoImage(std::string_view module, const target::Device& device, std::vector<Rejection> rejected);

  const std::vector<Rejection>& rejected() const { return rejected_; }

private:
  std::vector<Rejection> rejected_;
};

} // namespace cupack::loader
