#include "target/releases.hpp"

#include "base/format.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <array>

namespace cupack::target {
namespace {

struct GpuRelease {
  Capability capability;
  CudaVersion first_cuda;
};

constexpr auto gpu_releases = std::to_array<GpuRelease>(
    {{{5, 0}, {6, 0}},   {{5, 2}, {6, 5}},   {{5, 3}, {7, 0}},   {{6, 0}, {8, 0}},
     {{6, 1}, {8, 0}},   {{6, 2}, {8, 0}},   {{7, 0}, {9, 0}},   {{7, 2}, {9, 0}},
     {{7, 5}, {10, 0}},  {{8, 0}, {11, 0}},  {{8, 6}, {11, 1}},  {{8, 7}, {11, 4}},
     {{8, 8}, {13, 0}},  {{8, 9}, {11, 8}},  {{9, 0}, {11, 8}},  {{10, 0}, {12, 8}},
     {{10, 1}, {12, 8}}, {{10, 3}, {12, 9}}, {{10, 7}, {13, 4}}, {{11, 0}, {13, 0}},
     {{12, 0}, {12, 8}}, {{12, 1}, {12, 9}}});

/// The releases from `number` up to the next branch's support that CUDA version.
struct DriverBranch {
  unsigned number;
  CudaVersion cuda;
};

constexpr auto driver_branches = std::to_array<DriverBranch>(
    {{450, {11, 0}}, {455, {11, 1}}, {460, {11, 2}}, {465, {11, 3}}, {470, {11, 4}},
     {495, {11, 5}}, {510, {11, 6}}, {515, {11, 7}}, {520, {11, 8}}, {525, {12, 0}},
     {530, {12, 1}}, {535, {12, 2}}, {545, {12, 3}}, {550, {12, 4}}, {555, {12, 5}},
     {560, {12, 6}}, {565, {12, 7}}, {570, {12, 8}}, {575, {12, 9}}, {580, {13, 0}},
     {590, {13, 1}}, {595, {13, 2}}, {610, {13, 3}}, {615, {13, 4}}, {620, {13, 5}}});

/// Branches are numbered in fives.
constexpr unsigned first_unknown_branch = driver_branches.back().number + 5;

/// The 580 of "580.178.04", or 0 if the text is not a release.
unsigned branch_of(std::string_view release) {
  const auto branch = release.substr(0, release.find('.'));
  const bool is_release =
      branch.size() == 3 && release.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_release ? static_cast<unsigned>(base::parse_unsigned(branch).value_or(0)) : 0;
}

/// Branch 470 was the last for Kepler, and 580 for Maxwell, Pascal and Volta.
std::optional<CudaVersion> last_driver_for(Capability gpu) {
  if (gpu >= Capability{7, 5}) {
    return std::nullopt;
  }
  return gpu.major < 5 ? CudaVersion{11, 4} : CudaVersion{13, 0};
}

} // namespace

const std::vector<Capability>& known_capabilities() {
  static const auto known = [] {
    std::vector<Capability> capabilities(gpu_releases.size());
    std::transform(gpu_releases.begin(), gpu_releases.end(), capabilities.begin(),
                   [](const GpuRelease& release) { return release.capability; });
    return capabilities;
  }();
  return known;
}

std::optional<CudaVersion> first_cuda_for(Capability gpu) {
  for (const auto& release : gpu_releases) {
    if (release.capability == gpu) {
      return release.first_cuda;
    }
  }
  return std::nullopt;
}

std::optional<std::string> why_impossible(Capability gpu, CudaVersion driver) {
  if (const auto first = first_cuda_for(gpu); first && driver < *first) {
    return fmt::format("that GPU needs a driver for CUDA {} or newer", first->text());
  }
  if (const auto last = last_driver_for(gpu); last && driver > *last) {
    return fmt::format("the last driver for that GPU supports CUDA {}", last->text());
  }
  return std::nullopt;
}

CudaVersion newest_known_cuda() { return driver_branches.back().cuda; }

bool can_exist(CudaVersion version) {
  constexpr auto last_of_major =
      std::to_array<CudaVersion>({{7, 5}, {8, 0}, {9, 2}, {10, 2}, {11, 8}, {12, 9}});
  for (const auto last : last_of_major) {
    if (version.major == last.major) {
      return version <= last;
    }
  }
  // A far higher number is a slip, such as 47 for the release 470.
  const int newest = newest_known_cuda().major;
  return version.major >= newest && version.major <= newest + 5 && version.minor < 10;
}

std::optional<CudaVersion> cuda_of_driver_release(std::string_view release) {
  const unsigned number = branch_of(release);
  std::optional<CudaVersion> newest;
  for (const auto& branch : driver_branches) {
    if (number >= branch.number && number < first_unknown_branch) {
      newest = branch.cuda;
    }
  }
  return newest;
}

bool is_future_driver_release(std::string_view release) {
  return branch_of(release) >= first_unknown_branch;
}

} // namespace cupack::target
