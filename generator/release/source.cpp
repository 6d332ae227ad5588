#include "release/source.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"
#include "package/layout.hpp"
#include "release/reader.hpp"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>

namespace cupack::release {
namespace {

using base::Path;
using package::Parts;

/// Makes a file whose mode comes from the manifest, whatever the umask or the archive say.
archive::Consumer create(const Path& path, bool executable) {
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
auto naming(const Path& path, const Work& work) {
  try {
    return work();
  } catch (const base::Error& error) {
    throw error.kind() == base::ErrorKind::untrusted ? error.within(base::quote(path.string()))
                                                     : error;
  }
}

/// A signature says nothing of a file's name, so an old release could be served under a new one's.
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
    source.head_ = naming(path, [&] { return package::load_manifest(location, trust); });
    source.pieces_ = {{.path = location.root, .label = path, .is_tree = true}};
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
  std::vector<Piece> pieces;
  for (const auto& archive : index.archives) {
    if (const Path file = path.parent_path() / archive.name; base::is_file(file)) {
      pieces.push_back({.path = file, .label = file, .claimed = archive.parts});
    }
  }
  if (pieces.empty()) {
    throw base::failure(
        fmt::format("none of the archives that {} lists is beside it", base::quote(path.string())),
        "put them in one folder");
  }
  auto source = open_archives(std::move(pieces), &index, trust);
  naming(path, [&] { check_file_name(path, source.manifest()); });
  return source;
}

Source Source::open_archives(std::vector<Piece> pieces, const Index* index,
                             const package::Trust& trust) {
  Source source;
  source.pieces_ = std::move(pieces);
  const Piece& first = source.pieces_.at(0);
  naming(first.label, [&] {
    source.head_ = Reader(first.path).authenticate(trust);
    check_file_name(first.label, source.manifest());
    if (index != nullptr) {
      index->check_describes(source.head_);
    }
  });
  return source;
}

void Source::join(Source other) {
  if (other.head_.text != head_.text) {
    throw base::untrusted(fmt::format("{} and {} hold different builds of {}",
                                      base::quote(pieces_.front().label),
                                      base::quote(other.pieces_.front().label), manifest().name),
                          "give the archives of one version, from one run of 'cupack pack'");
  }
  std::move(other.pieces_.begin(), other.pieces_.end(), std::back_inserter(pieces_));
}

std::optional<Path> Source::tree() const {
  const bool lone_tree = pieces_.size() == 1 && pieces_[0].is_tree;
  return lone_tree ? std::optional(pieces_[0].path) : std::nullopt;
}

Parts Source::verify() const { return read(manifest().parts(), std::nullopt); }

Parts Source::extract(const Parts& wanted, const Path& folder) const {
  return read(wanted, folder);
}

void Source::extract_head(const Path& folder) const {
  create(folder / package::manifest_path(manifest().name), false)(head_.text);
  if (head_.signature) {
    create(folder / package::signature_path(manifest().name), false)(*head_.signature);
  }
}

Parts Source::read(const Parts& wanted, const std::optional<Path>& folder) const {
  Parts found;
  for (const auto& piece : pieces_) {
    found.merge(naming(piece.label, [&] { return read_piece(piece, wanted, folder); }));
  }
  return found;
}

Parts Source::read_piece(const Piece& piece, const Parts& wanted,
                         const std::optional<Path>& folder) const {
  const auto& files = manifest().files;
  const Destination destination = [&](const std::string& path) {
    const auto& file = files.at(path);
    return folder && wanted.contains(file.part) ? create(*folder / path, file.executable) : nullptr;
  };
  if (!piece.is_tree) {
    const auto is_wanted = [&](const std::string& part) { return wanted.contains(part); };
    if (piece.claimed && std::none_of(piece.claimed->begin(), piece.claimed->end(), is_wanted)) {
      return *piece.claimed;
    }
    auto held = Reader(piece.path).read_files(head_, destination);
    if (piece.claimed &&
        !std::includes(held.begin(), held.end(), piece.claimed->begin(), piece.claimed->end())) {
      throw base::untrusted("it does not hold the parts that the index says",
                            "download or pack it again");
    }
    if (held.empty()) {
      throw base::untrusted("it holds no part of the package", "download or pack it again");
    }
    return held;
  }
  auto held = package::present_parts(piece.path, manifest());
  package::check_nothing_unlisted(piece.path, manifest());
  std::vector<const std::string*> paths;
  for (const auto& [path, file] : files) {
    if (held.contains(file.part) && wanted.contains(file.part)) {
      paths.push_back(&path);
    }
  }
  base::parallel_for(paths.size(), base::core_count(), [&](std::size_t i) {
    const archive::Consumer consume = destination(*paths[i]);
    package::stream_checked(
        piece.path, manifest(), *paths[i], consume ? consume : [](std::string_view) {});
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
