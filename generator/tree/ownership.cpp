#include "tree/ownership.hpp"

#include "package/layout.hpp"
#include "tree/record.hpp"

#include <algorithm>

namespace cupack::tree {
namespace {

using base::Path;
using package::Manifest;

/// How good a package's claim to a file is, worst first. A digest outranks a record, which may be
/// out of date.
enum class Claim {
  none,
  possible,   ///< It has other bytes, and only a size suggests that its part was installed.
  damaged,    ///< It has other bytes, but its part was installed.
  unexpected, ///< It has the listed bytes, but the record says that its part was left out.
  partial,    ///< It has the listed bytes, but there is no record and some of its part is missing.
  matching,   ///< It has the listed bytes, and there is no record.
  certain,    ///< It has the listed bytes, and the record says that its part was installed.
};

using Claims = std::map<std::string, Claim>;

bool is_in_own_folder(const Manifest& manifest, const std::string& path) {
  return path.starts_with(package::own_folder(manifest.name) + '/');
}

/// Every other file that a package may have bears its name.
bool is_library(const Manifest& manifest, const std::string& path) {
  return manifest.host && !is_in_own_folder(manifest, path) &&
         !path.starts_with(package::include_folder(manifest.name) + '/') &&
         path != package::pkg_config_path(manifest.name, manifest.host->libdir);
}

/// One package's claims to the files outside its own folder. A part is read when first asked about.
class Claimant {
public:
  Claimant(const Path& root, Manifest manifest, const std::string& manifest_text)
      : root_(root), manifest_(std::move(manifest)),
        record_(read_record(root, manifest_.name, manifest_text)) {}

  const Manifest& manifest() const { return manifest_; }

  /// Whether the record says that `part` was installed. Nothing if it does not say.
  std::optional<bool> recorded(const std::string& part) const {
    const auto found = record_.find(part);
    return found != record_.end() ? std::optional(found->second) : std::nullopt;
  }

  Claim claim_to(const std::string& path) {
    if (!claims_.contains(path)) {
      claims_.merge(claims_in_part(manifest_.files.at(path).part));
    }
    return claims_.at(path);
  }

  /// The claim to whichever listed file is at the same place as `path`.
  Claim claim_at(const std::string& path) {
    const std::string name = '/' + Path(path).filename().string();
    for (const auto& entry : manifest_.files) {
      const auto& listed = entry.first;
      if (listed.ends_with(name) && place_of(root_, listed) == place_of(root_, path)) {
        return is_in_own_folder(manifest_, listed) ? Claim::certain : claim_to(listed);
      }
    }
    return Claim::none;
  }

private:
  Claims claims_in_part(const std::string& part) const {
    Claims claims;
    std::map<std::string, bool> intact; // For the files that are there.
    bool library_intact = false;
    bool named_file_intact = false;
    bool size_fits = false;
    for (const auto& [path, file] : manifest_.files) {
      if (file.part != part || is_in_own_folder(manifest_, path)) {
        continue;
      }
      claims[path] = Claim::none;
      if (std::error_code ignored; base::is_file(root_ / path)) {
        intact[path] = package::is_intact(root_, path, file);
        (is_library(manifest_, path) ? library_intact : named_file_intact) |= intact[path];
        size_fits |= std::filesystem::file_size(root_ / path, ignored) == file.size;
      }
    }
    const bool all_present = intact.size() == claims.size();
    Claim if_intact = Claim::partial;
    Claim if_changed = size_fits ? Claim::possible : Claim::none;
    if (const auto installed = recorded(part)) {
      if_intact = *installed ? Claim::certain : Claim::unexpected;
      if_changed = *installed ? Claim::damaged : Claim::none;
    } else if (named_file_intact || (library_intact && all_present)) {
      if_intact = Claim::matching;
      if_changed = Claim::damaged;
    }
    for (const auto& [path, is_same] : intact) {
      claims[path] = is_same ? if_intact : if_changed;
    }
    return claims;
  }

  Path root_;
  Manifest manifest_;
  Record record_;
  Claims claims_;
};

/// The packages under `root` but one.
class Rivals {
public:
  Rivals(const Path& root, const std::string& except) {
    for (const auto& name : package::packages_in(root)) {
      try {
        if (name != except) {
          auto head = package::load_manifest({root, name}, package::Trust::anyone(),
                                             package::Detail::without_kernels);
          packages_.emplace_back(root, std::move(head.manifest), head.text);
        }
      } catch (const base::Error&) {
        // A package whose manifest is damaged can claim nothing.
      }
    }
  }

  struct Best {
    Claim claim = Claim::none;
    base::Strings names{};
  };

  Best best_at(const std::string& path) {
    Best best;
    for (auto& rival : packages_) {
      const Claim claim = rival.claim_at(path);
      if (claim > best.claim) {
        best = {claim};
      }
      if (claim == best.claim && claim != Claim::none) {
        best.names.push_back(rival.manifest().name);
      }
    }
    return best;
  }

private:
  std::vector<Claimant> packages_;
};

/// Whether the better or equal claim, `ours`, still leaves room for doubt.
bool is_in_doubt(Claim ours, Claim theirs) {
  return ours == theirs || ours == Claim::possible || theirs >= Claim::matching;
}

/// The libraries for which `is_anothers(our claim, the best rival's)` holds, and those that were
/// left out and have other bytes. Reads no library that nothing casts doubt on.
std::set<std::string> libraries_where(const Path& root, Claimant& ours,
                                      bool (*is_anothers)(Claim, Claim)) {
  const auto& manifest = ours.manifest();
  Rivals rivals(root, manifest.name);
  std::set<std::string> paths;
  for (const auto& [path, file] : manifest.files) {
    if (!is_library(manifest, path)) {
      continue;
    }
    const Claim theirs = rivals.best_at(path).claim;
    if ((theirs != Claim::none && is_anothers(ours.claim_to(path), theirs)) ||
        (ours.recorded(file.part) == false && ours.claim_to(path) == Claim::none)) {
      paths.insert(path);
    }
  }
  return paths;
}

} // namespace

Path place_of(const Path& root, const std::string& path) {
  const Path full = root / path;
  return base::real_path(full.parent_path()) / full.filename();
}

package::Parts parts_with_libraries(const Manifest& manifest) {
  package::Parts parts;
  for (const auto& [path, file] : manifest.files) {
    if (is_library(manifest, path)) {
      parts.insert(file.part);
    }
  }
  return parts;
}

OwnedFiles owned_files(const Path& root, const Manifest& manifest,
                       const std::string& manifest_text) {
  const auto& name = manifest.name;
  OwnedFiles files{
      {package::manifest_path(name), package::signature_path(name), record_path(name)}};
  Claimant ours(root, manifest, manifest_text);
  auto rivals = manifest.host ? std::optional(Rivals(root, name)) : std::nullopt;
  for (const auto& [path, file] : manifest.files) {
    const Claim claim = is_in_own_folder(manifest, path) ? Claim::certain : ours.claim_to(path);
    const Claim theirs =
        rivals && is_library(manifest, path) ? rivals->best_at(path).claim : Claim::none;
    if (claim == Claim::none || claim < theirs) {
      continue;
    }
    if (!is_in_doubt(claim, theirs)) {
      files.own.insert(path);
      continue;
    }
    files.doubtful.insert(path);
    if (ours.recorded(file.part) != true) {
      files.unproven.insert(file.part);
    }
  }
  std::erase_if(files.own, [&](const std::string& path) { return !base::is_file(root / path); });
  return files;
}

base::Strings owners_of(const Path& root, const std::string& path, const std::string& except) {
  auto best = Rivals(root, except).best_at(path);
  return best.claim > Claim::possible ? std::move(best.names) : base::Strings();
}

std::set<std::string> libraries_of_others(const Path& root, const Manifest& manifest,
                                          const std::string& manifest_text) {
  if (!manifest.host) {
    return {};
  }
  Claimant ours(root, manifest, manifest_text);
  return libraries_where(root, ours, [](Claim claim, Claim theirs) {
    return claim < theirs || is_in_doubt(claim, theirs);
  });
}

package::Parts present_parts(const Path& root, const package::SignedManifest& head) {
  const auto& manifest = head.manifest;
  if (!manifest.host) {
    return package::present_parts(root, manifest);
  }
  Claimant ours(root, manifest, head.text);
  const auto foreign =
      libraries_where(root, ours, [](Claim claim, Claim theirs) { return claim < theirs; });
  // A part is passed over whole, and only if nothing shows that it was installed.
  package::Parts absent;
  for (const auto& path : foreign) {
    const auto& part = manifest.files.at(path).part;
    const Claim claim = ours.claim_to(path);
    if (claim != Claim::damaged && claim < Claim::matching) {
      absent.insert(part);
    }
  }
  return package::present_parts(root, manifest, absent);
}

} // namespace cupack::tree
