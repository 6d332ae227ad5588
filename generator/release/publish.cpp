#include "release/publish.hpp"

#include "base/format.hpp"
#include "release/source.hpp"
#include "release/transfers.hpp"

namespace cupack::release {
namespace {

using base::Path;

struct Upload {
  Index index;
  ReleaseId release;
  Path index_file;
  bool published = false;
};

std::vector<Path> index_files(const Path& from) {
  std::vector<Path> files;
  if (base::is_file(from)) {
    files.push_back(from);
  }
  for (const auto& name : base::list_folder(from)) {
    files.push_back(from / name);
  }
  std::erase_if(files, [](const Path& file) { return !file.native().ends_with(index_suffix); });
  if (files.empty()) {
    throw base::usage_error(fmt::format("there is no release in {}", base::quote(from.string())),
                            "give a folder that 'cupack pack' wrote, or an index in it");
  }
  return files;
}

Upload prepare(const Path& index_file, Store& store, base::Reporter& reporter) {
  const auto index = read_index_file(index_file);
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
  const auto release = release_id(index.name, index.version, index.variant);
  const auto theirs = store.read_index(release);
  if (theirs && *theirs != base::read_file(index_file)) {
    throw already_published(store.describe(release));
  }
  return {index, release, index_file, theirs.has_value()};
}

bool send(const Upload& upload, Store& store, base::Reporter& reporter) {
  std::vector<Blob> blobs;
  const auto transfer_of = [&](const Blob& blob, const Path& file) {
    blobs.push_back(blob);
    return Transfer{blob, [&, blob, file](const Progress& progress) {
                      return store.upload(upload.release, blob, file, upload.published, progress);
                    }};
  };
  std::vector<Transfer> transfers;
  for (const auto& asset : upload.index.assets()) {
    transfers.push_back(transfer_of(blob_of(asset), upload.index_file.parent_path() / asset.name));
  }
  const auto sent = run_transfers(transfers, "sent", reporter);
  const std::string text = base::read_file(upload.index_file);
  transfer_of({upload.release.index_name, text.size(), base::Sha256::of(text)}, upload.index_file)
      .run([](std::uint64_t) {});
  store.commit(upload.release, blobs);
  return sent > 0 || !upload.published;
}

} // namespace

std::vector<Published> publish(const Path& from, Store& store, base::Reporter& reporter) {
  std::vector<Upload> uploads;
  for (const auto& file : index_files(from)) {
    uploads.push_back(prepare(file, store, reporter));
  }
  std::vector<Published> results;
  results.reserve(uploads.size());
  for (const auto& upload : uploads) {
    results.push_back(
        {upload.index, store.describe(upload.release), send(upload, store, reporter)});
  }
  return results;
}

} // namespace cupack::release
