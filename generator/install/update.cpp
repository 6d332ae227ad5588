#include "install/update.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "install/installed.hpp"
#include "install/linked_pkg_config.hpp"
#include "package/layout.hpp"

#include <unistd.h>

namespace cupack::install {
namespace {

namespace fs = std::filesystem;
using base::Path;

/// Whether `file` is `whole` cut short, so that nothing is lost by replacing it.
bool is_truncated_copy(const Path& file, const Path& whole) {
  std::error_code ignored;
  if (fs::file_size(file, ignored) >= fs::file_size(whole)) {
    return false;
  }
  auto left = fs::file_size(file);
  base::Sha256Hasher beginning;
  base::read_in_pieces(whole, [&](std::string_view piece) {
    piece = piece.substr(0, left);
    beginning.update(piece);
    left -= piece.size();
  });
  return beginning.finish() == base::Sha256::of_file(file);
}

} // namespace

Path Update::staging_for(const package::Manifest& manifest, const package::Parts& parts) {
  std::uint64_t bytes = 0;
  for (const auto& entry : manifest.files) {
    bytes += parts.contains(entry.second.part) ? entry.second.size : 0;
  }
  std::error_code unknown;
  const auto space = fs::space(prefix(), unknown);
  if (!unknown && space.capacity > 0 && bytes > space.free) {
    throw base::failure(fmt::format("{} needs {} in {}, and {} is free", manifest.stem(),
                                    base::human_size(bytes), base::quote(prefix().string()),
                                    base::human_size(space.free)),
                        "free some space on that disk and run the command again");
  }
  return transaction_.staging();
}

std::set<Path> Update::give_up(const OwnedFiles& files) {
  std::set<Path> places;
  for (const auto& path : files.own) {
    old_files_.emplace(*places.insert(place_of(prefix(), path)).first, path);
  }
  return places;
}

void Update::claim(const std::string& path, const std::string& package_name) {
  const auto [other, fresh] =
      new_files_.emplace(place_of(prefix(), path), NewFile{path, package_name});
  if (!fresh) {
    throw base::failure(fmt::format("both {} and {} have the file {}", other->second.package_name,
                                    package_name, base::quote(path)),
                        "install them in separate prefixes");
  }
}

bool Update::put_text(const std::string& path, const std::string& text) {
  if (base::is_file(prefix() / path) && base::read_file(prefix() / path) == text) {
    return false;
  }
  base::write_file(transaction_.staging() / path, text);
  fs::permissions(transaction_.staged(path), fs::perms(0644));
  return true;
}

std::map<std::string, std::string> Update::unlisted_files(const package::SignedManifest& head,
                                                          const package::Parts& parts) const {
  const auto& manifest = head.manifest;
  std::map<std::string, std::string> files{{package::manifest_path(manifest.name), head.text}};
  if (head.signature) {
    files[package::signature_path(manifest.name)] = *head.signature;
  }
  const auto listed = manifest.files.find(own_pkg_config_path(manifest));
  if (listed != manifest.files.end() && parts.contains(listed->second.part)) {
    const Path staged = transaction_.staged(listed->first);
    const auto original =
        base::read_file(base::is_file(staged) ? staged : prefix() / listed->first);
    if (const auto copy = linked_pkg_config(prefix(), manifest, original)) {
      files[linked_pkg_config_path(manifest)] = *copy;
    }
  }
  return files;
}

Outcome Update::put(const package::SignedManifest& head, const package::Parts& parts) {
  const auto& name = head.manifest.name;
  const auto previous = find_installed(prefix(), name, &head);
  const bool same_build = previous && previous->same_build;
  const auto owned =
      previous ? owned_files(prefix(), previous->manifest, same_build ? head.text : previous->text)
               : OwnedFiles();
  auto left_over = give_up(owned);
  bool changed = false;

  // A file that is the same as before is left alone, so that nothing that depends on it rebuilds.
  for (const auto& [path, file] : head.manifest.files) {
    const Path staged = transaction_.staged(path);
    const bool is_staged = base::is_file(staged);
    if (!parts.contains(file.part)) {
      // Another package of this update may have staged a file of the same name.
      if (is_staged && !new_files_.contains(place_of(prefix(), path))) {
        fs::remove(staged);
      }
      continue;
    }
    claim(path, name);
    const Path place = place_of(prefix(), path);
    const bool was_ours = left_over.erase(place) > 0;
    if (!is_staged ||
        ((was_ours || owned.shared.contains(path)) &&
         base::is_program(prefix() / path) == file.executable && is_intact(prefix(), path, file))) {
      std::error_code not_staged;
      fs::remove(staged, not_staged);
      if (owned.shared.contains(path)) {
        old_files_.emplace(place, path);
      }
      continue;
    }
    changed = true;
    if (same_build && !was_ours && is_truncated_copy(prefix() / path, staged) &&
        owners_of(prefix(), path).empty()) {
      old_files_.emplace(place, path);
    }
  }
  const auto keep = [&](const std::string& path) {
    claim(path, name);
    left_over.erase(place_of(prefix(), path));
  };
  for (const auto& [path, text] : unlisted_files(head, parts)) {
    keep(path);
    changed = put_text(path, text) || changed;
  }
  if (const auto record = record_for(head, parts); record && records_ == Records::keep) {
    keep(record_path(name));
    // A prefix that cupack 1.0 wrote may be up to date and read-only.
    if (changed || ::access(prefix().c_str(), W_OK) == 0) {
      put_text(record_path(name), *record);
    }
  }
  changed = changed || !left_over.empty();
  return {head, parts, previous ? std::optional(previous->manifest.version) : std::nullopt,
          changed};
}

package::Manifest Update::remove(const std::string& name) {
  const auto installed =
      package::is_valid_name(name) ? find_installed(prefix(), name) : std::nullopt;
  if (!installed) {
    const auto names = package::packages_in(prefix());
    throw base::failure(
        fmt::format("{} is not installed in {}", base::quote(name), base::quote(prefix().string())),
        names.empty() ? "check --prefix" : "it holds " + base::join(names, ", "));
  }
  give_up(owned_files(prefix(), installed->manifest, installed->text));
  return installed->manifest;
}

void Update::check_unoccupied(const NewFile& file, const std::set<std::string>& removed) const {
  const auto obstacle = transaction_.obstacle(file.path, removed);
  if (!obstacle) {
    return;
  }
  auto owners = owners_of(prefix(), *obstacle);
  std::erase(owners, file.package_name);
  const std::string owner = base::join(owners, " and ");
  throw base::failure(
      fmt::format("cannot install {}: {} {}, and belongs to {}", file.package_name,
                  base::quote((prefix() / *obstacle).string()),
                  *obstacle == file.path ? "exists" : "is in the way of " + base::quote(file.path),
                  owner.empty() ? "no package" : owner),
      owner.empty() ? "move it away, or choose another prefix"
                    : fmt::format("uninstall {}, or choose another prefix", owner));
}

void Update::commit() {
  std::set<std::string> removed;
  for (const auto& [place, path] : old_files_) {
    if (!new_files_.contains(place)) {
      removed.insert(path);
    }
  }
  for (const auto& [place, file] : new_files_) {
    if (!old_files_.contains(place)) {
      check_unoccupied(file, removed);
    }
  }
  transaction_.commit(removed);
}

} // namespace cupack::install
