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

bool is_in_own_folder(const package::Manifest& manifest, const std::string& path) {
  return path.starts_with(package::own_folder(manifest.name) + '/');
}

/// Every other file that a package may have bears its name.
bool is_library(const package::Manifest& manifest, const std::string& path) {
  return !is_in_own_folder(manifest, path) &&
         !path.starts_with(package::include_folder(manifest.name) + '/') &&
         path != own_pkg_config_path(manifest);
}

package::Parts parts_with_libraries(const package::Manifest& manifest) {
  package::Parts parts;
  for (const auto& [path, file] : manifest.files) {
    if (manifest.host && is_library(manifest, path)) {
      parts.insert(file.part);
    }
  }
  return parts;
}

std::string record_heading(const std::string& manifest_text) {
  return fmt::format("manifest {}\n", base::Sha256::of(manifest_text).hex());
}

std::string record_line(const std::string& part, bool installed) {
  return fmt::format("{} {}\n", part, installed ? "installed" : "left out");
}

/// Whether the record says that `part` is installed. Nothing if it does not say, or is another
/// build's.
std::optional<bool> is_recorded(const Path& prefix, const std::string& name,
                                const std::string& manifest_text, const std::string& part) {
  const auto record =
      base::read_file_if_present(prefix / record_path(name), package::max_listing_bytes);
  if (record && record->starts_with(record_heading(manifest_text))) {
    for (const bool installed : {false, true}) {
      if (base::contains(*record, '\n' + record_line(part, installed))) {
        return installed;
      }
    }
  }
  return std::nullopt;
}

/// The claims to the files of a part that lie outside the package's own folder.
Claims claims_in_part(const Path& prefix, const package::Manifest& manifest,
                      const std::string& manifest_text, const std::string& part) {
  const auto recorded = is_recorded(prefix, manifest.name, manifest_text, part);
  if (recorded == false) {
    return {};
  }
  Claims claims;
  bool all_present = true;
  bool library_intact = false;
  bool named_file_intact = false;
  for (const auto& [path, file] : manifest.files) {
    if (file.part != part || is_in_own_folder(manifest, path)) {
      continue;
    }
    if (!base::is_file(prefix / path)) {
      all_present = false;
    } else if (is_intact(prefix, path, file)) {
      claims[path] = Claim::intact;
      (is_library(manifest, path) ? library_intact : named_file_intact) = true;
    } else {
      claims[path] = Claim::damaged;
    }
  }
  // Without a record, digests must show that the part was installed.
  if (!recorded.value_or(named_file_intact || (library_intact && all_present))) {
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
      if (is_library(other.manifest, theirs) && Path(theirs).filename() == Path(path).filename() &&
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
  std::string lines;
  for (const auto& part : parts_with_libraries(head.manifest)) {
    lines += record_line(part, parts.contains(part));
  }
  return lines.empty() ? std::nullopt : std::optional(record_heading(head.text) + lines);
}

OwnedFiles owned_files(const Path& prefix, const package::Manifest& manifest,
                       const std::string& manifest_text) {
  const auto& name = manifest.name;
  OwnedFiles files{
      {package::manifest_path(name), package::signature_path(name), record_path(name)}};
  package::Parts parts_elsewhere;
  for (const auto& [path, file] : manifest.files) {
    if (is_in_own_folder(manifest, path)) {
      files.own.insert(path);
    } else {
      parts_elsewhere.insert(file.part);
    }
  }
  std::erase_if(files.own, [&](const std::string& path) { return !base::is_file(prefix / path); });
  if (has_linked_pkg_config(prefix, manifest)) {
    files.own.insert(linked_pkg_config_path(manifest));
  }
  const auto others = manifest.host ? readable_packages(prefix, name) : std::vector<Installed>();
  for (const auto& part : parts_elsewhere) {
    for (const auto& [path, claim] : claims_in_part(prefix, manifest, manifest_text, part)) {
      const Claim rival =
          is_library(manifest, path) ? rival_claim(prefix, path, others) : Claim::none;
      if (claim >= rival) {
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
