#include "install/ownership.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "install/installed.hpp"
#include "install/linked_pkg_config.hpp"
#include "package/layout.hpp"
#include "package/limits.hpp"

#include <algorithm>

namespace cupack::install {
namespace {

using base::Path;

/// How good a package's claim to a file is. The best one wins.
enum class Claim {
  none,
  damaged, ///< Its part is installed, but the file has other bytes.
  intact,
};

using Claims = std::map<std::string, Claim>;

std::string record_text(const std::string& manifest_text, bool has_libraries) {
  return fmt::format("manifest {}\nhost {}\n", base::Sha256::of(manifest_text).hex(),
                     has_libraries ? "installed" : "left out");
}

/// Nothing if there is no record, or it is damaged, or another build's.
std::optional<bool> recorded_libraries(const Path& prefix, const std::string& name,
                                       const std::string& manifest_text) {
  const auto record =
      base::read_file_if_present(prefix / record_path(name), package::max_listing_bytes);
  for (const bool has_libraries : {false, true}) {
    if (record && record == record_text(manifest_text, has_libraries)) {
      return has_libraries;
    }
  }
  return std::nullopt;
}

bool is_in_own_folder(const package::Manifest& manifest, const std::string& path) {
  return path.starts_with(package::own_folder(manifest.name) + '/');
}

/// The claims to the files of a part that lie outside the package's own folder.
Claims claims_in_part(const Path& prefix, const package::Manifest& manifest,
                      const std::string& manifest_text, const std::string& part) {
  const bool is_host = part == package::host_part;
  const auto recorded =
      is_host ? recorded_libraries(prefix, manifest.name, manifest_text) : std::nullopt;
  if (recorded == false) {
    return {};
  }
  Claims claims;
  bool all_present = true;
  bool any_intact = false;
  for (const auto& [path, file] : manifest.files) {
    if (file.part != part || is_in_own_folder(manifest, path)) {
      continue;
    }
    if (!base::is_file(prefix / path)) {
      all_present = false;
    } else if (is_intact(prefix, path, file)) {
      claims[path] = Claim::intact;
      any_intact = true;
    } else {
      claims[path] = Claim::damaged;
    }
  }
  // Without a record, digests must show that the part was installed. Headers bear the package's
  // name, so one is enough.
  if (!recorded.value_or(any_intact && (all_present || !is_host))) {
    std::erase_if(claims, [](const auto& claim) { return claim.second != Claim::intact; });
  }
  return claims;
}

std::vector<Installed> readable_packages(const Path& prefix, const std::string& except) {
  std::vector<Installed> packages;
  for (const auto& name : package::packages_in(prefix)) {
    try {
      if (auto found = name != except ? find_installed(prefix, name) : std::nullopt) {
        packages.push_back(std::move(*found));
      }
    } catch (const base::Error&) {
      // A package whose manifest is damaged can claim nothing.
    }
  }
  return packages;
}

/// The best claim that one of `others` has to the library at `path`.
Claim rival_claim(const Path& prefix, const std::string& path,
                  const std::vector<Installed>& others) {
  Claim best = Claim::none;
  for (const auto& other : others) {
    for (const auto& [theirs, file] : other.manifest.files) {
      if (file.part == package::host_part && Path(theirs).filename() == Path(path).filename() &&
          place_of(prefix, theirs) == place_of(prefix, path)) {
        best =
            std::max(best, claims_in_part(prefix, other.manifest, other.text, file.part)[theirs]);
      }
    }
  }
  return best;
}

} // namespace

Path place_of(const Path& prefix, const std::string& path) {
  const Path full = prefix / path;
  return base::real_path(full.parent_path()) / full.filename();
}

std::string record_path(std::string_view name) {
  return package::own_folder(name) + "/.cupack-installed";
}

std::optional<std::string> record_for(const package::SignedManifest& head,
                                      const package::Parts& parts) {
  const std::string host(package::host_part);
  return head.manifest.parts().contains(host)
             ? std::optional(record_text(head.text, parts.contains(host)))
             : std::nullopt;
}

OwnedFiles owned_files(const Path& prefix, const package::Manifest& manifest,
                       const std::string& manifest_text) {
  const auto& name = manifest.name;
  OwnedFiles files{
      {package::manifest_path(name), package::signature_path(name), record_path(name)}};
  for (const auto& entry : manifest.files) {
    if (is_in_own_folder(manifest, entry.first)) {
      files.own.insert(entry.first);
    }
  }
  std::erase_if(files.own, [&](const std::string& path) { return !base::is_file(prefix / path); });
  if (has_linked_pkg_config(prefix, manifest)) {
    files.own.insert(linked_pkg_config_path(manifest));
  }
  for (const auto& part : manifest.parts()) {
    const auto claims = claims_in_part(prefix, manifest, manifest_text, part);
    const auto others = part == package::host_part && !claims.empty()
                            ? readable_packages(prefix, name)
                            : std::vector<Installed>();
    for (const auto& [path, claim] : claims) {
      if (const Claim rival = rival_claim(prefix, path, others); claim >= rival) {
        (claim > rival ? files.own : files.shared).insert(path);
      }
    }
  }
  return files;
}

base::Strings owners_of(const Path& prefix, const std::string& path) {
  const Path place = place_of(prefix, path);
  base::Strings owners;
  for (const auto& installed : readable_packages(prefix, "")) {
    auto files = owned_files(prefix, installed.manifest, installed.text);
    files.own.merge(files.shared);
    if (std::any_of(files.own.begin(), files.own.end(),
                    [&](const std::string& own) { return place_of(prefix, own) == place; })) {
      owners.push_back(installed.manifest.name);
    }
  }
  return owners;
}

} // namespace cupack::install
