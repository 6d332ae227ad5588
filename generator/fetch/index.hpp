#pragma once

#include "fetch/distributions.hpp"
#include "fetch/downloader.hpp"
#include "fetch/pins.hpp"

namespace cupack::fetch {

/// The Python package index that PIP_INDEX_URL names, or else PyPI.
class PackageIndex {
public:
  explicit PackageIndex(Downloader& downloader) : downloader_(downloader) {}

  /// With absolute addresses. Each page is read once.
  const std::vector<ListedFile>& files_of(const std::string& project);
  /// For each machine that all of these projects serve, a file of each.
  FilesByMachine pin(const std::map<std::string, Wanted>& projects);
  /// Where they are. One that has been yanked since it was pinned gets a warning. `pin_name` is
  /// for the hints: what follows `lock --update`.
  std::vector<Download> locate(const std::vector<PinnedFile>& files, std::string_view pin_name);

private:
  base::Sha256 digest_of(const ListedFile& file);

  Downloader& downloader_;
  std::map<std::string, std::vector<ListedFile>> pages_;
  std::map<std::string, base::Sha256> computed_digests_; ///< By address.
};

/// As an index spells it: "nvidia-cuda-nvcc" for "NVIDIA_cuda.nvcc".
std::string normal_project_name(std::string_view name);

} // namespace cupack::fetch
