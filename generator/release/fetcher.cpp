#include "release/fetcher.hpp"

#include "base/format.hpp"
#include "cache/store.hpp"
#include "os/file_lock.hpp"
#include "package/layout.hpp"
#include "release/file_names.hpp"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cupack::release {
namespace {

using base::Path;

std::vector<Asset> archives_for(const PartsRequest& request) {
  auto missing = request.parts;
  std::vector<Asset> assets;
  for (const auto& asset : request.published->index.archives) {
    if (std::erase_if(missing, [&](const auto& part) { return asset.parts.contains(part); }) > 0) {
      assets.push_back(asset);
    }
  }
  if (!missing.empty()) {
    throw base::untrusted(fmt::format("the index of {} lists no archive with the part {}",
                                      request.published->index.stem(), *missing.begin()),
                          "the index was damaged or replaced; ask the publisher");
  }
  return assets;
}

base::Error not_cached(std::string_view name) {
  return base::failure(fmt::format("{} is not in the download cache", name),
                       "run once without --offline, or give --from with a folder that has it");
}

base::Error wrong_archive(const PublishedRelease& published, const Asset& asset) {
  return base::untrusted(fmt::format("{} is not the archive that {} lists", asset.name,
                                     base::quote(published.store->describe(published.release))),
                         "it was damaged or replaced; try again, then ask the publisher");
}

} // namespace

const Path& Fetcher::downloads() {
  if (downloads_.empty() && options_.cache) {
    const Path folder = *options_.cache / cache::downloads_folder;
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    if (base::is_folder(folder) && ::access(folder.c_str(), W_OK) == 0) {
      downloads_ = folder;
    } else if (!options_.offline) {
      reporter_.warning(fmt::format("cannot write to {}, so downloads are not kept",
                                    base::quote(folder.string())));
    }
  }
  if (downloads_.empty()) {
    downloads_ = temporary_downloads_.emplace().path();
  }
  return downloads_;
}

PublishedRelease Fetcher::find(std::shared_ptr<Store> store, const ReleaseId& release,
                               const std::optional<base::Sha256>& pinned) {
  const bool is_remote = !store->folder();
  const std::string where = base::quote(store->describe(release));
  std::optional<std::string> text;
  if (is_remote && options_.offline) {
    if (pinned && options_.cache) {
      text = base::read_file_if_present(*options_.cache / cache::downloads_folder /
                                        (pinned->hex() + ".index"));
    }
    if (!text) {
      throw not_cached(release.index_name);
    }
  } else if (text = store->read_index(release); !text) {
    throw base::failure(
        fmt::format("{} {} is not published there: {} was not found{}", release.name,
                    release.version, where, is_remote ? " (HTTP 404)" : ""),
        fmt::format("check from, version and variants under [uses.{}]", release.name));
  }
  PublishedRelease published{std::move(store), release};
  try {
    published.index = read_index(*text);
    const auto& index = published.index;
    package::check_identity(
        {.name = index.name, .version = index.version, .variant = index.variant},
        {release.name, release.version, release.variant.value_or("")});
  } catch (const base::Error& error) {
    throw error.within(where);
  }
  if (is_remote && !options_.offline) {
    const Path path = downloads() / (published.index.manifest.hex() + ".index");
    if (base::read_file_if_present(path) != text) {
      base::AtomicFile file(path);
      file.write(*text);
      file.commit();
    }
  }
  return published;
}

Path Fetcher::path_of(const PublishedRelease& published, const Asset& asset) {
  if (const auto folder = published.store->folder()) {
    return find_release_file(*folder, asset.name);
  }
  const Path own = downloads() / asset.sha256.hex();
  if (temporary_downloads_ && options_.cache) {
    // A cache that cannot be written can still be read.
    const Path shared = *options_.cache / cache::downloads_folder / own.filename();
    if (checked_.contains(shared) || asset.matches(shared)) {
      return shared;
    }
  }
  return own;
}

bool Fetcher::fetch_one(const PublishedRelease& published, const Asset& asset, const Path& path,
                        const Progress& progress) {
  const bool is_remote = !published.store->folder();
  if (asset.matches(path)) {
    if (is_remote) {
      ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0); // Tells the cache's gc that it is in use.
    }
    return false;
  }
  if (!is_remote) {
    throw base::is_file(path) ? wrong_archive(published, asset)
                              : base::system_failure("open", path.native(), ENOENT);
  }
  if (options_.offline) {
    throw not_cached(asset.name);
  }
  // The lock removes the partial file, and the next run takes over one that a killed run left.
  const Path partial = path.native() + ".partial";
  const auto lock = os::FileLock::acquire(partial);
  if (asset.matches(path)) {
    return false; // Another process fetched it while we waited.
  }
  published.store->download(published.release, blob_of(asset), partial, progress);
  if (!asset.matches(partial)) {
    throw wrong_archive(published, asset);
  }
  base::rename_path(partial, path);
  return true;
}

void Fetcher::fetch(const std::vector<PartsRequest>& requests) {
  std::vector<http::Transfer> transfers;
  for (const auto& request : requests) {
    for (const auto& asset : archives_for(request)) {
      const Path path = path_of(*request.published, asset);
      if (checked_.insert(path).second) {
        transfers.push_back({asset.name, asset.size, [&, asset, path](const Progress& progress) {
                               return fetch_one(*request.published, asset, path, progress);
                             }});
      }
    }
  }
  http::run_transfers(transfers, "fetched", reporter_);
}

Source Fetcher::open(const PartsRequest& request, const package::Trust& trust) {
  const PublishedRelease& published = *request.published;
  std::vector<Source::Container> containers;
  for (const auto& asset : archives_for(request)) {
    containers.push_back(
        {.path = path_of(published, asset), .label = asset.name, .claimed = asset.parts});
  }
  // The manifest is read from the first.
  std::stable_partition(containers.begin(), containers.end(),
                        [](const Source::Container& container) {
                          return container.claimed->contains(std::string(package::common_part));
                        });
  return Source::open_archives(std::move(containers), &published.index, trust);
}

} // namespace cupack::release
