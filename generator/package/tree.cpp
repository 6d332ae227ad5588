#include "package/tree.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "base/stamp.hpp"
#include "base/text.hpp"
#include "package/layout.hpp"
#include "package/limits.hpp"
#include "package/places.hpp"

#include <algorithm>
#include <cstdint>
#include <fcntl.h>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <sys/stat.h>
#include <vector>

namespace cupack::package {
namespace {

using base::Path;

struct RegularFile {
  base::Fd fd;
  std::uint64_t size = 0;
};

base::Error missing_file_error(const Path& path) {
  return base::untrusted(fmt::format("{} is missing", base::quote(path.string())),
                         "install or build the package again");
}

bool is_absent(int code) { return code == ENOENT || code == ENOTDIR || code == ELOOP; }

/// Nothing if there is no such file. A pipe or a device in its place is refused, not waited for.
std::optional<RegularFile> open_regular(const Path& path) {
  // Twice, since an install that is ending may take away a link while we are following it.
  for (int attempt = 0; attempt < 2; ++attempt) {
    struct stat status {};
    if (::stat(path.c_str(), &status) == 0) {
      if (!S_ISREG(status.st_mode)) {
        throw base::untrusted(fmt::format("{} is not a regular file", base::quote(path.string())));
      }
      base::Fd fd(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
      if (fd && ::fstat(fd.get(), &status) == 0) {
        return RegularFile{std::move(fd), static_cast<std::uint64_t>(status.st_size)};
      }
    }
    if (!is_absent(errno) && errno != ESTALE) {
      throw base::system_failure("open", path.native());
    }
  }
  return std::nullopt;
}

std::string read_all(const RegularFile& file, const Path& path) {
  std::string bytes;
  bytes.resize(file.size);
  std::size_t used = 0;
  while (used < bytes.size()) {
    const auto got = base::read_some(file.fd, bytes.data() + used, bytes.size() - used, path);
    if (got == 0) {
      bytes.resize(used);
    }
    used += got;
  }
  return bytes;
}

std::optional<std::string> read_limited(const Path& path, std::uint64_t limit) {
  const auto file = open_regular(path);
  if (file && file->size > limit) {
    throw base::untrusted(fmt::format("{} is over the limit of {}", base::quote(path.string()),
                                      base::human_size(limit)));
  }
  return file ? std::optional(read_all(*file, path)) : std::nullopt;
}

RegularFile open_listed(const Path& full_path, const std::string& path, const File& listed) {
  auto file = open_regular(full_path);
  if (!file) {
    throw missing_file_error(full_path);
  }
  check_size(path, listed, file->size);
  return std::move(*file);
}

} // namespace

base::Strings packages_in(const Path& root) {
  auto names = base::list_folder(root / packages_folder);
  std::erase_if(names, [&](const std::string& name) {
    return !is_valid_name(name) || !base::is_file(root / manifest_path(name));
  });
  return names;
}

Location locate(const Path& folder) {
  const Path absolute = base::absolute_path(folder);
  if (absolute.parent_path().native().ends_with(fmt::format("/{}", packages_folder))) {
    return {absolute.parent_path().parent_path().parent_path(), absolute.filename()};
  }
  auto names = packages_in(folder);
  if (names.empty()) {
    // A package that has lost its manifest is damaged, which load_manifest() will say.
    names = base::list_folder(folder / packages_folder);
    std::erase_if(names, [&](const std::string& name) {
      return !is_valid_name(name) || !base::is_file(folder / inputs_lock_path(name));
    });
  }
  if (names.empty()) {
    throw base::usage_error(fmt::format("{} holds no package: it has no {}",
                                        base::quote(folder.string()), manifest_path("<name>")),
                            "give a folder that 'cupack build' or 'cupack install' wrote");
  }
  if (names.size() > 1) {
    throw base::usage_error(
        fmt::format("{} holds several packages: {}", base::quote(folder.string()),
                    base::join(names, ", ")),
        fmt::format("name one, as in {}", base::quote((folder / own_folder(names[0])).string())));
  }
  return {folder, names[0]};
}

SignedManifest load_manifest(const Location& location, const Trust& trust, Detail detail) {
  const Path path = location.root / manifest_path(location.name);
  return again_if_replaced([&] {
    const auto before = base::Stamp::of(path);
    auto text = read_limited(path, max_manifest_bytes);
    if (!text) {
      throw missing_file_error(path);
    }
    auto signature =
        read_limited(location.root / signature_path(location.name), max_minisign_bytes);
    // Both change at one instant, so they belong together if the manifest is still the same.
    if (base::Stamp::of(path) != before && read_limited(path, max_manifest_bytes) != text) {
      throw Replaced(location);
    }
    auto loaded = authenticate(std::move(*text), std::move(signature), trust, detail);
    check_identity(loaded.manifest, {.name = location.name});
    return loaded;
  });
}

Replaced::Replaced(const Location& location)
    : base::Error(base::ErrorKind::failed,
                  fmt::format("{} was replaced by another build after it was opened",
                              base::quote((location.root / own_folder(location.name)).string())),
                  "open it again") {}

void check_not_replaced(const Path& root, const Manifest& manifest) {
  const Location location{root, manifest.name};
  try {
    const auto now = load_manifest(location, Trust::anyone(), Detail::without_kernels);
    if (now.manifest.files == manifest.files) {
      return;
    }
  } catch (const base::Error&) {
    return;
  }
  throw Replaced(location);
}

Parts whole_parts(const Manifest& manifest, const std::function<bool(const std::string&)>& has) {
  Parts parts;
  std::map<std::string, std::string_view> first_missing;
  for (const auto& [path, file] : manifest.files) {
    if (has(path)) {
      parts.insert(file.part);
    } else {
      first_missing.try_emplace(file.part, path);
    }
  }
  for (const auto& [part, path] : first_missing) {
    if (parts.contains(part)) {
      throw base::untrusted(
          fmt::format("the part {} is incomplete: {} is missing", part, base::quote(path)),
          "get, install or build the package again");
    }
  }
  if (!first_missing.contains(std::string(common_part))) {
    parts.emplace(common_part); // It may hold nothing but the manifest.
  }
  return parts;
}

Parts present_parts(const Path& root, const Manifest& manifest, const Parts& left_out) {
  auto parts = whole_parts(manifest, [&](const std::string& path) {
    std::error_code ignored;
    return !left_out.contains(manifest.files.at(path).part) &&
           std::filesystem::exists(root / path, ignored);
  });
  if (!parts.contains(std::string(common_part))) {
    throw base::untrusted("the part common is missing", "install or build the package again");
  }
  return parts;
}

bool is_intact(const Path& root, const std::string& path, const File& file) {
  std::error_code ignored;
  return std::filesystem::file_size(root / path, ignored) == file.size &&
         base::Sha256::of_file(root / path) == file.sha256;
}

std::string read_checked(const Path& root, const Manifest& manifest, const std::string& path) {
  const Path full_path = root / path;
  std::string bytes = read_all(open_listed(full_path, path, manifest.files.at(path)), full_path);
  check_contents(manifest, path, bytes);
  return bytes;
}

void stream_checked(const Path& place, const Manifest& manifest, const std::string& path,
                    const std::function<void(std::string_view)>& consume) {
  const File& listed = manifest.files.at(path);
  const auto file = open_listed(place, path, listed);
  std::string buffer(std::min<std::uint64_t>(listed.size, 128 << 10), '\0');
  base::Sha256Hasher hasher;
  for (std::uint64_t left = listed.size; left > 0;) {
    base::throw_if_interrupted();
    const auto got = base::read_some(file.fd, buffer.data(),
                                     std::min<std::uint64_t>(left, buffer.size()), place);
    if (got == 0) {
      break;
    }
    hasher.update({buffer.data(), got});
    consume({buffer.data(), got});
    left -= got;
  }
  check_digest(path, listed, hasher.finish());
}

void check_files(const Path& root, const Manifest& manifest, const Parts& parts) {
  std::vector<const std::string*> paths;
  for (const auto& [path, file] : manifest.files) {
    if (parts.contains(file.part)) {
      paths.push_back(&path);
    }
  }
  base::parallel_for(paths.size(), base::core_count(), [&](std::size_t i) {
    stream_checked(root / *paths[i], manifest, *paths[i], [](std::string_view) {});
  });
}

void check_nothing_unlisted(const Path& root, const Manifest& manifest) {
  const std::string own = own_folder(manifest.name);
  const Path folder = root / own;
  std::error_code code;
  for (std::filesystem::recursive_directory_iterator next(folder, code), end; !code && next != end;
       next.increment(code)) {
    const auto& entry = *next;
    const std::string path = own + entry.path().native().substr(folder.native().size());
    std::error_code ignored;
    // A link to nothing is how an unfinished install shows a file that only the other version has.
    if (!entry.is_directory(ignored) && entry.exists(ignored) && !manifest.files.contains(path) &&
        !base::contains(path, scratch_mark) && path != manifest_path(manifest.name) &&
        path != signature_path(manifest.name)) {
      throw base::untrusted(fmt::format("{} is not listed in the manifest", base::quote(path)),
                            "remove it, or get the package again");
    }
  }
  // An install that is tidying up removes the old version's folders.
  if (code && !is_absent(code.value())) {
    throw base::system_failure("list", folder.native(), code.value());
  }
}

void check_split_reach(const base::Path& root, const Manifest& manifest) {
  for (const auto& [name, module] : manifest.modules) {
    if (!module.library || !module.library->split) {
      continue;
    }
    const auto folder = base::Path(module.library->path).parent_path();
    const auto real_folder = base::real_path(root / folder);
    const auto way_up = base::Path("/").lexically_relative("/" / folder);
    if (base::real_path(real_folder / way_up / packages_folder) !=
        base::real_path(root / packages_folder)) {
      throw base::failure(
          fmt::format("the split library {} would not find its device code: {} is really {}",
                      base::quote(name), base::quote((root / folder).string()),
                      base::quote(real_folder.string())),
          "use a prefix with no such link, or build the package without 'split'");
    }
  }
}

} // namespace cupack::package
