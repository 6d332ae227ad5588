#include "release/publish.hpp"

#include "base/format.hpp"
#include "package/layout.hpp"
#include "release/source.hpp"
#include "release/transfers.hpp"

namespace cupack::release {
namespace {

using base::Path;

std::vector<Path> index_files(const Path& from) {
  std::vector<Path> files;
  if (base::is_file(from)) {
    files.push_back(from);
  }
  for (const auto& name : base::list_folder(from)) {
    files.push_back(from / name);
  }
  // A link to nothing is how a killed pack shows an index that it had yet to put in place.
  std::erase_if(files, [](const Path& file) {
    return !file.native().ends_with(index_suffix) || !base::is_file(file);
  });
  if (files.empty()) {
    throw base::usage_error(fmt::format("there is no release in {}", base::quote(from.string())),
                            "give a folder that 'cupack pack' wrote, or an index in it");
  }
  return files;
}

Upload prepare(const Index& index, const Path& index_file, Store& store, base::Reporter& reporter) {
  for (const auto& asset : index.assets()) {
    if (const Path file = index_file.parent_path() / asset.name; !asset.matches(file)) {
      throw base::untrusted(
          fmt::format("{} is {}", base::quote(file.string()),
                      base::is_file(file) ? "not the file that its index lists" : "missing"),
          "pack the package again");
    }
  }
  if (!Source::open(index_file, package::Trust::anyone()).head().signature) {
    reporter.warning(index.stem() + " is not signed");
  }
  Upload upload{.release = release_id(index.name, index.version, index.variant),
                .folder = index_file.parent_path(),
                .index_text = base::read_file(index_file)};
  for (const auto& asset : index.assets()) {
    if (asset.parts.contains(std::string(package::common_part)) ||
        asset.name.ends_with(sbom_suffix)) {
      upload.contested.push_back(upload.blobs.size());
    }
    upload.blobs.push_back(blob_of(asset));
  }
  const auto theirs = store.read_index(upload.release);
  if (theirs && *theirs != upload.index_text) {
    throw already_published(store.describe(upload.release));
  }
  upload.published = theirs.has_value();
  return upload;
}

} // namespace

std::vector<Published> publish(const Path& from, Store& store, base::Reporter& reporter) {
  std::vector<Published> results;
  std::vector<Upload> uploads;
  for (const auto& file : index_files(from)) {
    auto index = read_index_file(file);
    uploads.push_back(prepare(index, file, store, reporter));
    results.push_back({std::move(index), store.describe(uploads.back().release)});
  }
  for (std::size_t i = 0; i < uploads.size(); ++i) {
    results[i].changed = store.publish(uploads[i], reporter);
  }
  return results;
}

} // namespace cupack::release
