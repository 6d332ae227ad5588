#include "release/archive_reader.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "package/layout.hpp"
#include "package/limits.hpp"

namespace cupack::release {
namespace {

/// cupack writes no entries for folders, but tar does.
constexpr std::size_t max_folders = 10'000;

base::Error bad_entry(std::string_view name, std::string_view complaint) {
  return base::untrusted(fmt::format("the entry {} {}", base::quote(name), complaint),
                         "cupack does not write such archives; do not use this one");
}

} // namespace

ArchiveReader::ArchiveReader(const base::Path& file) : tar_(file) {
  advance();
  if (!entry_ || !entry_->name.ends_with(fmt::format("/{}", package::manifest_file))) {
    throw base::untrusted("it does not begin with a manifest",
                          "give an archive that 'cupack pack' wrote");
  }
  manifest_name_ = entry_->name;
  manifest_ = read_small(package::max_manifest_bytes);
  if (entry_ && entry_->name == manifest_name_ + ".minisig") {
    signature_ = read_small(package::max_minisign_bytes);
  }
}

void ArchiveReader::advance() {
  while ((entry_ = tar_.next())) {
    std::string& name = entry_->name;
    if (entry_->is_folder && name.ends_with('/')) {
      name.pop_back();
    }
    // A file's name has the top folder's in front, so it may be longer than a listed path.
    const auto slash = name.find('/');
    if (!package::is_valid_path(name.substr(0, slash)) ||
        (slash != std::string::npos && !package::is_valid_path(name.substr(slash + 1)))) {
      throw bad_entry(name.substr(0, 200), "is not a plain relative ASCII path");
    }
    if (!entry_->is_folder) {
      return;
    }
    if (!folders_.insert(name).second || folders_.size() > max_folders) {
      throw bad_entry(name, "is one folder too many");
    }
  }
}

std::string ArchiveReader::read_small(std::uint64_t limit) {
  if (entry_->size > limit) {
    throw bad_entry(entry_->name, "is over the limit of " + base::human_size(limit));
  }
  std::string bytes;
  bytes.reserve(entry_->size);
  tar_.read([&](std::string_view piece) { bytes += piece; });
  advance();
  return bytes;
}

package::SignedManifest ArchiveReader::authenticate(const package::Trust& trust) const {
  auto head = package::authenticate(manifest_, signature_, trust);
  const auto& manifest = head.manifest;
  if (manifest_name_ != manifest.stem() + '/' + package::manifest_path(manifest.name)) {
    throw bad_entry(manifest_name_, "is the manifest of another package, " + manifest.stem());
  }
  return head;
}

package::Parts ArchiveReader::read_files(const package::SignedManifest& head,
                                         const Destination& destination) {
  if (head.text != manifest_) {
    throw base::untrusted("it belongs to another build of the package",
                          "use archives from one run of 'cupack pack'");
  }
  const auto& files = head.manifest.files;
  const std::string top = head.manifest.stem() + '/';
  std::set<std::string_view> seen;
  for (; entry_; advance()) {
    const std::string& name = entry_->name;
    const auto listed = name.starts_with(top) ? files.find(name.substr(top.size())) : files.end();
    if (listed == files.end()) {
      throw bad_entry(name, "is not listed in the manifest");
    }
    if (!seen.insert(listed->first).second) {
      throw bad_entry(name, "appears twice");
    }
    package::check_size(listed->first, listed->second, entry_->size);
    base::Sha256Hasher hasher;
    const archive::Consumer consume = destination(listed->first);
    tar_.read([&](std::string_view piece) {
      hasher.update(piece);
      if (consume) {
        consume(piece);
      }
    });
    package::check_digest(listed->first, listed->second, hasher.finish());
  }
  for (const auto& folder : folders_) {
    const std::string name = folder + '/';
    const std::string path = name.substr(std::min(name.size(), top.size()));
    const auto below = files.lower_bound(path);
    const bool holds_listed = below != files.end() && below->first.starts_with(path);
    if (!manifest_name_.starts_with(name) && !(name.starts_with(top) && holds_listed)) {
      throw bad_entry(folder, "is not listed in the manifest");
    }
  }
  return package::whole_parts(head.manifest,
                              [&](const std::string& path) { return seen.contains(path); });
}

} // namespace cupack::release
