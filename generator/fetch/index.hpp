#pragma once

#include "fetch/distributions.hpp"
#include "fetch/downloader.hpp"
#include "fetch/pins.hpp"

namespace cupack::fetch {

/// The Python package index that PIP_INDEX_URL names, or else PyPI.
class PackageIndex {
public:
  explicit PackageIndex(Downloader& downloader) : downloader_(downloader) {}

  /// For each machine that all of these projects serve, a file of each.
  FilesByMachine pin(const std::map<std::string, Wanted>& projects);
  /// Downloads and checks them. One that has been yanked since it was pinned gets a warning.
  std::vector<base::Path> download(const std::vector<PinnedFile>& files, const base::Path& folder);

private:
  /// With absolute addresses. Each page is read once.
  const std::vector<ListedFile>& files_of(const std::string& project);
  base::Sha256 digest_of(const ListedFile& file);

  Downloader& downloader_;
  std::map<std::string, std::vector<ListedFile>> pages_;
  std::map<std::string, base::Sha256> computed_digests_; ///< By address.
};

/// As an index spells it: "nvidia-cuda-nvcc" for "NVIDIA_cuda.nvcc".
std::string normal_project_name(std::string_view name);

} // namespace cupack::fetch
