#include "release/source.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"
#include "package/layout.hpp"
#include "release/archive_reader.hpp"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>

namespace cupack::release {
namespace {

using base::Path;
using package::Parts;

/// Makes a file whose mode comes from the manifest, whatever the umask or the archive say.
archive::Consumer create_file(const Path& path, bool executable) {
  base::make_folders(path.parent_path());
  auto file = std::make_shared<base::Fd>(base::open_file(path, O_WRONLY | O_CREAT | O_TRUNC));
  ::fchmod(file->get(), executable ? 0755 : 0644);
  return [file, path, unflushed = std::size_t{0}](std::string_view bytes) mutable {
    base::write_all(*file, bytes, path);
    // Starts the disk early, so that the sync at the end of an install has little left to wait for.
    constexpr std::size_t flush_bytes = 8 << 20;
    if ((unflushed += bytes.size()) >= flush_bytes) {
      ::sync_file_range(file->get(), 0, 0, SYNC_FILE_RANGE_WRITE);
      unflushed = 0;
    }
  };
}

template <class Work>
auto with_path_in_errors(const Path& path, const Work& work) {
  try {
    return work();
  } catch (const base::Error& error) {
    throw error.kind() == base::ErrorKind::untrusted ? error.within(base::quote(path.string()))
                                                     : error;
  }
}

/// Refuses a file that is named as another release than it holds. The signature does not cover the
/// name, so an old release could be served under a new one's.
void check_file_name(const Path& file, const package::Manifest& manifest) {
  const std::string name = file.filename();
  const auto has_digit_at = [&](std::size_t i) {
    return i < name.size() && base::is_digit(name[i]);
  };
  bool names_a_release =
      name.starts_with(manifest.name + '-') && has_digit_at(manifest.name.size() + 1);
  for (auto dash = name.find('-'); dash != std::string::npos; dash = name.find('-', dash + 1)) {
    const auto dot = name.find_first_not_of("0123456789", dash + 1);
    names_a_release |=
        has_digit_at(dash + 1) && dot < name.size() && name[dot] == '.' && has_digit_at(dot + 1);
  }
  if (!names_a_release) {
    return;
  }
  const std::string expected = manifest.name + '-' + manifest.version;
  if (!name.starts_with(expected) || has_digit_at(expected.size()) ||
      (name[expected.size()] == '.' && has_digit_at(expected.size() + 1))) {
    throw base::untrusted(
        fmt::format("it is named as another release, but holds {}", manifest.stem()),
        "get the right archive, or rename this one");
  }
}

std::vector<Source> open_grouped(const std::vector<Path>& paths, const package::Trust& trust,
                                 bool (*belong_together)(const Source&, const Source&)) {
  std::vector<Source> sources;
  for (const auto& path : paths) {
    auto source = Source::open(path, trust);
    const auto same = std::find_if(sources.begin(), sources.end(), [&](const Source& other) {
      return belong_together(other, source);
    });
    if (same == sources.end()) {
      sources.push_back(std::move(source));
    } else {
      same->join(std::move(source));
    }
  }
  return sources;
}

} // namespace

Source Source::open(const Path& path, const package::Trust& trust) {
  if (base::is_folder(path)) {
    const auto location = package::locate(path);
    Source source;
    source.head_ =
        with_path_in_errors(path, [&] { return package::load_manifest(location, trust); });
    source.containers_ = {{.path = location.root, .label = path, .is_tree = true}};
    return source;
  }
  if (!base::is_file(path)) {
    throw base::usage_error(
        fmt::format("there is no file or folder {}", base::quote(path.string())),
        "give a package tree, a .tar.zst archive or an .index.json file");
  }
  if (!path.native().ends_with(index_suffix)) {
    return open_archives({{.path = path, .label = path}}, nullptr, trust);
  }
  const Index index = read_index_file(path);
  std::vector<Container> containers;
  for (const auto& archive : index.archives) {
    if (const Path file = path.parent_path() / archive.name; base::is_file(file)) {
      containers.push_back({.path = file, .label = file, .claimed = archive.parts});
    }
  }
  if (containers.empty()) {
    throw base::failure(
        fmt::format("none of the archives that {} lists is beside it", base::quote(path.string())),
        "put them in one folder");
  }
  auto source = open_archives(std::move(containers), &index, trust);
  with_path_in_errors(path, [&] { check_file_name(path, source.manifest()); });
  return source;
}

Source Source::open_archives(std::vector<Container> containers, const Index* index,
                             const package::Trust& trust) {
  Source source;
  source.containers_ = std::move(containers);
  const Container& first = source.containers_.at(0);
  with_path_in_errors(first.label, [&] {
    source.head_ = ArchiveReader(first.path).authenticate(trust);
    check_file_name(first.label, source.manifest());
    if (index != nullptr) {
      index->check_describes(source.head_);
    }
  });
  return source;
}

void Source::join(Source other) {
  if (other.head_.text != head_.text) {
    throw base::untrusted(
        fmt::format("{} and {} hold different builds of {}", base::quote(containers_.front().label),
                    base::quote(other.containers_.front().label), manifest().name),
        "give the archives of one version, from one run of 'cupack pack'");
  }
  std::move(other.containers_.begin(), other.containers_.end(), std::back_inserter(containers_));
}

std::optional<Path> Source::tree() const {
  const bool lone_tree = containers_.size() == 1 && containers_[0].is_tree;
  return lone_tree ? std::optional(containers_[0].path) : std::nullopt;
}

Parts Source::verify() const { return read(manifest().parts(), std::nullopt); }

Parts Source::extract(const Parts& wanted, const Path& folder) const {
  return read(wanted, folder);
}

void Source::extract_manifest(const Path& folder) const {
  create_file(folder / package::manifest_path(manifest().name), false)(head_.text);
  if (head_.signature) {
    create_file(folder / package::signature_path(manifest().name), false)(*head_.signature);
  }
}

Parts Source::read(const Parts& wanted, const std::optional<Path>& folder) const {
  Parts found;
  for (const auto& container : containers_) {
    found.merge(with_path_in_errors(container.label,
                                    [&] { return read_container(container, wanted, folder); }));
  }
  return found;
}

Parts Source::read_container(const Container& container, const Parts& wanted,
                             const std::optional<Path>& folder) const {
  const auto& files = manifest().files;
  const Destination destination = [&](const std::string& path) {
    const auto& file = files.at(path);
    return folder && wanted.contains(file.part) ? create_file(*folder / path, file.executable)
                                                : nullptr;
  };
  if (!container.is_tree) {
    const auto is_wanted = [&](const std::string& part) { return wanted.contains(part); };
    if (container.claimed &&
        std::none_of(container.claimed->begin(), container.claimed->end(), is_wanted)) {
      return *container.claimed;
    }
    auto held = ArchiveReader(container.path).read_files(head_, destination);
    if (container.claimed && !std::includes(held.begin(), held.end(), container.claimed->begin(),
                                            container.claimed->end())) {
      throw base::untrusted("it does not hold the parts that the index says",
                            "download or pack it again");
    }
    if (held.empty()) {
      throw base::untrusted("it holds no part of the package", "download or pack it again");
    }
    return held;
  }
  auto held = package::present_parts(container.path, manifest());
  package::check_nothing_unlisted(container.path, manifest());
  std::vector<const std::string*> paths;
  for (const auto& [path, file] : files) {
    if (held.contains(file.part) && wanted.contains(file.part)) {
      paths.push_back(&path);
    }
  }
  base::parallel_for(paths.size(), base::core_count(), [&](std::size_t i) {
    const archive::Consumer consume = destination(*paths[i]);
    package::stream_checked(
        container.path, manifest(), *paths[i], consume ? consume : [](std::string_view) {});
  });
  return held;
}

std::vector<Source> open_builds(const std::vector<Path>& paths, const package::Trust& trust) {
  return open_grouped(paths, trust, [](const Source& a, const Source& b) {
    return a.head().text == b.head().text;
  });
}

std::vector<Source> open_sources(const std::vector<Path>& paths, const package::Trust& trust) {
  return open_grouped(paths, trust, [](const Source& a, const Source& b) {
    return a.manifest().name == b.manifest().name;
  });
}

} // namespace cupack::release
