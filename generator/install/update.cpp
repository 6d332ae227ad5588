#include "install/update.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "install/installed.hpp"
#include "package/layout.hpp"

namespace cupack::install {
namespace {

namespace fs = std::filesystem;
using base::Path;

std::string owner_of(const Path& prefix, const std::string& path) {
  for (const auto& name : package::packages_in(prefix)) {
    try {
      const auto other = find_installed(prefix, name);
      if (other && owned_paths(prefix, other->manifest).contains(path)) {
        return name;
      }
    } catch (const base::Error&) {
      // Another package is damaged. The only effect is that the message cannot name it.
    }
  }
  return "";
}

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

Outcome Update::put(const package::SignedManifest& head, const package::Parts& parts) {
  const auto& name = head.manifest.name;
  const auto previous = find_installed(prefix(), name, &head);
  auto owned = previous ? owned_paths(prefix(), previous->manifest) : std::set<std::string>();
  old_paths_.insert(owned.begin(), owned.end());
  bool changed = false;
  const auto claim = [&](const std::string& path) {
    if (const auto [other, fresh] = new_owners_.emplace(path, name); !fresh) {
      throw base::failure(
          fmt::format("both {} and {} have the file {}", other->second, name, base::quote(path)),
          "install them in separate prefixes");
    }
    return owned.erase(path) > 0;
  };

  // A file that is the same as before is left alone, so that nothing that depends on it rebuilds.
  for (const auto& [path, file] : head.manifest.files) {
    const Path staged = transaction_.staged(path);
    const bool wanted = parts.contains(file.part);
    const bool was_ours = wanted && claim(path);
    if (!base::is_file(staged)) {
      continue;
    }
    if (!wanted || (was_ours && base::is_program(prefix() / path) == file.executable &&
                    is_intact(prefix(), path, file))) {
      fs::remove(staged);
      continue;
    }
    changed = true;
    if (previous && previous->same_build && !was_ours &&
        is_truncated_copy(prefix() / path, staged)) {
      old_paths_.insert(path);
    }
  }
  const auto put_text = [&](const std::string& path, const std::string& text, bool same) {
    if (!claim(path) || !same) {
      base::write_file(transaction_.staging() / path, text);
      fs::permissions(transaction_.staged(path), fs::perms(0644));
      changed = true;
    }
  };
  put_text(package::manifest_path(name), head.text, previous && previous->text == head.text);
  if (head.signature) {
    put_text(package::signature_path(name), *head.signature,
             previous && previous->signature == head.signature);
  }
  return {head, parts, previous ? std::optional(previous->manifest.version) : std::nullopt,
          changed || !owned.empty()};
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
  old_paths_.merge(owned_paths(prefix(), installed->manifest));
  return installed->manifest;
}

void Update::check_unoccupied(const std::string& path, const std::string& package_name) const {
  std::error_code code;
  const auto status = fs::symlink_status(prefix() / path, code);
  if (code == std::errc::not_a_directory) {
    throw base::failure(fmt::format("cannot install {}: one of the folders of {} is a file",
                                    package_name, base::quote((prefix() / path).string())),
                        "move that file away, or uninstall the package that has it");
  }
  if (fs::exists(status)) {
    const std::string owner = owner_of(prefix(), path);
    throw base::failure(
        fmt::format("cannot install {}: {} exists, and belongs to {}", package_name,
                    base::quote((prefix() / path).string()), owner.empty() ? "no package" : owner),
        owner.empty() ? "move it away, or choose another prefix"
                      : fmt::format("uninstall {}, or choose another prefix", owner));
  }
}

void Update::commit() {
  for (const auto& [path, package_name] : new_owners_) {
    if (old_paths_.erase(path) == 0) {
      check_unoccupied(path, package_name);
    }
  }
  transaction_.commit(old_paths_);
}

} // namespace cupack::install
