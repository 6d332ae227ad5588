#include "release/source.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"
#include "package/layout.hpp"
#include "release/address.hpp"
#include "release/archive_reader.hpp"
#include "release/file_names.hpp"
#include "tree/ownership.hpp"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>

namespace cupack::release {
namespace {

using base::Path;
using package::Parts;

/// A file being unpacked. Its mode comes from the manifest, whatever the umask or the archive say.
class UnpackedFile {
public:
  UnpackedFile(Path path, bool executable, std::uint64_t size)
      : path_(std::move(path)), left_(size) {
    base::make_folders(path_.parent_path());
    file_ = base::open_file(path_, O_WRONLY | O_CREAT | O_TRUNC);
    ::fchmod(file_.get(), executable ? 0755 : 0644);
    write({});
  }

  /// Closes the file after its last byte.
  void write(std::string_view bytes) {
    base::write_all(file_, bytes, path_);
    // Starts the disk early, so that the sync at the end of an install has little left to wait for.
    constexpr std::size_t flush_bytes = 8 << 20;
    if ((unflushed_ += bytes.size()) >= flush_bytes) {
      ::sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
      unflushed_ = 0;
    }
    if ((left_ -= bytes.size()) == 0) {
      file_.close(path_);
    }
  }

private:
  Path path_;
  base::Fd file_;
  std::uint64_t left_;
  std::size_t unflushed_ = 0;
};

template <class Work>
auto with_path_in_errors(const Path& path, const Work& work) {
  try {
    return work();
  } catch (const base::Error& error) {
    if (error.kind() != base::ErrorKind::untrusted) {
      throw;
    }
    throw error.within(base::quote(path.string()));
  }
}

Parts whole_parts_among(const package::Manifest& manifest, const FilePlaces& places) {
  auto parts = package::whole_parts(manifest,
                                    [&](const std::string& path) { return places.contains(path); });
  if (!parts.contains(std::string(package::common_part))) {
    throw base::untrusted("the part common is missing", "install the wheel again");
  }
  return parts;
}

std::vector<Source> open_grouped(const std::vector<Path>& paths, const package::Trust& trust,
                                 base::Reporter& reporter, Downloads downloads,
                                 bool (*belong_together)(const Source&, const Source&)) {
  std::vector<Source> sources;
  for (const auto& path : paths) {
    auto source = Source::open(path, trust, reporter, downloads);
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

Source Source::open(const Path& path, const package::Trust& trust, base::Reporter& reporter,
                    Downloads downloads) {
  if (is_address(path.native())) {
    return open_address(path.native(), trust, reporter, downloads);
  }
  if (base::is_folder(path)) {
    const auto location = package::locate(path);
    Source source;
    source.head_ =
        with_path_in_errors(path, [&] { return package::load_manifest(location, trust); });
    source.containers_ = {
        {.path = location.root,
         .label = path,
         .is_tree = true,
         .installed = find_installed_files(location.root, source.manifest(), reporter)}};
    return source;
  }
  if (!base::is_file(path)) {
    throw base::usage_error(
        fmt::format("there is no file or folder {}", base::quote(path.string())),
        "give a package tree, a .tar.zst archive, an .index.json file or a release's address");
  }
  if (!path.native().ends_with(index_suffix)) {
    return open_archives({{.path = path, .label = path}}, nullptr, trust);
  }
  const Index index = read_index_file(path);
  std::vector<Container> containers;
  for (const auto& archive : index.archives) {
    if (const Path file = find_release_file(path.parent_path(), archive.name);
        base::is_file(file)) {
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
  std::move(other.fetchers_.begin(), other.fetchers_.end(), std::back_inserter(fetchers_));
}

std::optional<Path> Source::tree() const {
  const bool lone_tree =
      containers_.size() == 1 && containers_[0].is_tree && !containers_[0].installed;
  return lone_tree ? std::optional(containers_[0].path) : std::nullopt;
}

Parts Source::verify() const { return read(manifest().parts(), {}, {}); }

Parts Source::extract(const Parts& wanted, const Path& folder) const {
  return read(wanted, wanted, folder);
}

Parts Source::verify_and_extract(const Parts& wanted, const Path& folder) const {
  return read(manifest().parts(), wanted, folder);
}

void Source::extract_manifest(const Path& folder) const {
  const auto write = [&](const std::string& path, const std::string& text) {
    UnpackedFile(folder / path, false, text.size()).write(text);
  };
  write(package::manifest_path(manifest().name), head_.text);
  if (head_.signature) {
    write(package::signature_path(manifest().name), *head_.signature);
  }
}

Parts Source::read(const Parts& wanted, const Parts& written, const Path& folder) const {
  for (const auto& fetch : fetchers_) {
    fetch(wanted);
  }
  Parts found;
  for (const auto& container : containers_) {
    const auto read_it = [&] {
      return with_path_in_errors(
          container.label, [&] { return read_container(container, wanted, written, folder); });
    };
    found.merge(container.is_tree ? package::unless_replaced(container.path, manifest(), read_it)
                                  : read_it());
  }
  return found;
}

Parts Source::read_container(const Container& container, const Parts& wanted, const Parts& written,
                             const Path& folder) const {
  const auto& files = manifest().files;
  const Destination destination = [&](const std::string& path) -> archive::Consumer {
    const auto& file = files.at(path);
    if (!written.contains(file.part)) {
      return nullptr;
    }
    return [output = std::make_shared<UnpackedFile>(folder / path, file.executable, file.size)](
               std::string_view bytes) { output->write(bytes); };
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
  const auto& installed = container.installed;
  auto held = installed ? whole_parts_among(manifest(), *installed)
                        : tree::present_parts(container.path, head_);
  package::check_nothing_unlisted(container.path, manifest());
  std::vector<const std::string*> paths;
  for (const auto& [path, file] : files) {
    if (held.contains(file.part) && wanted.contains(file.part)) {
      paths.push_back(&path);
    }
  }
  base::parallel_for(paths.size(), base::core_count(), [&](std::size_t i) {
    const auto& path = *paths[i];
    const archive::Consumer output = destination(path);
    const archive::Consumer consume = output ? output : [](std::string_view) {};
    const Path place = installed ? installed->at(path) : container.path / path;
    package::stream_checked(place, manifest(), path, consume);
  });
  return held;
}

std::vector<Source> open_builds(const std::vector<Path>& paths, const package::Trust& trust,
                                base::Reporter& reporter) {
  return open_grouped(
      paths, trust, reporter, Downloads::cached,
      [](const Source& a, const Source& b) { return a.head().text == b.head().text; });
}

std::vector<Source> open_sources(const std::vector<Path>& paths, const package::Trust& trust,
                                 base::Reporter& reporter, Downloads downloads) {
  return open_grouped(paths, trust, reporter, downloads, [](const Source& a, const Source& b) {
    return a.manifest().name == b.manifest().name;
  });
}

} // namespace cupack::release
