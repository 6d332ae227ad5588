#include "install/installed.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "package/layout.hpp"
#include "package/limits.hpp"

namespace cupack::install {
namespace {

using base::Path;

bool has_same_inputs(const Path& prefix, const package::Manifest& manifest) {
  const auto lock = manifest.files.find(package::inputs_lock_path(manifest.name));
  return lock != manifest.files.end() && package::is_intact(prefix, lock->first, lock->second);
}

} // namespace

std::optional<Installed> find_installed(const Path& prefix, const std::string& name,
                                        const package::SignedManifest* incoming) {
  const Path path = prefix / package::manifest_path(name);
  const auto text = base::read_file_if_present(path, package::max_manifest_bytes);
  Installed found{.text = text.value_or(""),
                  .signature = base::read_file_if_present(prefix / package::signature_path(name),
                                                          package::max_minisign_bytes)};
  found.same_build =
      incoming != nullptr && (found.text == incoming->text ||
                              (incoming->signer && found.signature == incoming->signature));
  if (!found.same_build) {
    try {
      found.manifest = package::load_manifest({prefix, name}, package::Trust::anyone(),
                                              package::Detail::without_kernels)
                           .manifest;
      return found;
    } catch (const base::Error& error) {
      found.same_build = incoming != nullptr && has_same_inputs(prefix, incoming->manifest);
      if (!found.same_build && !text) {
        return std::nullopt;
      }
      if (!found.same_build) {
        throw base::untrusted(
            fmt::format("cannot tell which files the installed {} owns: {}", name, error.message()),
            "install that same version again to repair it, or remove its files by hand");
      }
    }
  }
  found.manifest = incoming->manifest;
  return found;
}

package::Parts intact_parts(const Path& prefix, const package::Manifest& manifest,
                            package::Parts parts) {
  for (const auto& [path, file] : manifest.files) {
    if (parts.contains(file.part) && !package::is_intact(prefix, path, file)) {
      parts.erase(file.part);
    }
  }
  return parts;
}

} // namespace cupack::install
