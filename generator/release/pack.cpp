#include "release/pack.hpp"

#include "archive/tar.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/scratch.hpp"
#include "package/layout.hpp"
#include "release/file_names.hpp"
#include "release/open.hpp"
#include "release/sbom.hpp"
#include "tree/ownership.hpp"
#include "tree/transaction.hpp"

#include <algorithm>
#include <fcntl.h>

namespace cupack::release {
namespace {

using base::Path;
using package::Parts;

/// Of the folders that cupack 1.0 packed in.
constexpr std::string_view old_work_prefix = ".cupack-pack-";

/// Opens a tree without checking its files' contents: pack checks each as it reads it, to read it
/// only once.
package::OpenPackage open_unchecked(const Source& source) {
  const auto root = source.tree();
  if (!root) {
    return open_package(source);
  }
  auto parts = tree::present_parts(*root, source.head());
  package::check_nothing_unlisted(*root, source.manifest());
  return {*root, source.head(), std::move(parts)};
}

void check_packable(const package::OpenPackage& opened) {
  const auto& manifest = opened.manifest();
  opened.require_all_parts("pack");
  for (const auto& part : manifest.parts()) {
    if (manifest.variant && ('-' + *manifest.variant).ends_with('-' + part)) {
      throw base::usage_error(
          fmt::format("the variant {} ends like the part {}, so archives' names could clash",
                      base::quote(*manifest.variant), part),
          "build with another --variant");
    }
  }
}

/// The files of `parts`, sorted by path. If the compressor cannot see them all at once, the
/// targets' files come last and by module, since a module's images resemble each other.
std::vector<std::string> archive_order(const package::Manifest& manifest, const Parts& parts) {
  std::vector<std::string> paths;
  std::uint64_t bytes = 0;
  for (const auto& [path, file] : manifest.files) {
    if (parts.contains(file.part)) {
      paths.push_back(path);
      bytes += file.size;
    }
  }
  if (bytes > archive::window_bytes) {
    const auto image_name = [&](const std::string& path) {
      return target::Target::from_name(manifest.files.at(path).part)
                 ? std::string_view(path).substr(path.rfind('/') + 1)
                 : std::string_view();
    };
    std::ranges::stable_sort(paths, {}, image_name);
  }
  return paths;
}

class Packer {
public:
  Packer(const package::OpenPackage& opened, const Path& work, const Path& folder,
         const PackOptions& options)
      : opened_(opened), manifest_(opened.manifest()), work_(work), folder_(folder),
        options_(options),
        signature_(opened.head.signature), index_{manifest_.name, manifest_.version,
                                                  manifest_.variant, opened.head.digest()} {
    if (options.key) {
      const auto prehash = package::Prehash().update(opened.head.text).finish();
      signature_ = options.key->sign(prehash, "package:" + manifest_.stem()).text();
    }
  }

  Index write_all() {
    if (options_.split) {
      for (const auto& part : opened_.parts) {
        write_archive(archive_name(manifest_.stem(), part), {part});
      }
    } else {
      write_archive(archive_name(manifest_.stem(), std::nullopt), opened_.parts);
    }
    if (options_.sbom) {
      write_sbom_file();
    }
    write_asset(index_.file_name(), false,
                [&](const archive::Consumer& output) { output(write_index(index_)); });
    return index_;
  }

private:
  Asset write_asset(const std::string& name, bool sign,
                    const std::function<void(const archive::Consumer&)>& produce) {
    base::Fd file = base::open_file(work_ / name, O_WRONLY | O_CREAT | O_EXCL);
    base::Sha256Hasher hasher;
    package::Prehash prehash;
    Asset asset{name};
    produce([&](std::string_view bytes) {
      base::write_all(file, bytes, folder_ / name);
      hasher.update(bytes);
      if (sign) {
        prehash.update(bytes);
      }
      asset.size += bytes.size();
    });
    file.close(folder_ / name);
    asset.sha256 = hasher.finish();
    if (sign) {
      const auto text = options_.key->sign(prehash.finish(), "file:" + name).text();
      index_.attachments.push_back(write_asset(
          name + ".minisig", false, [&](const archive::Consumer& output) { output(text); }));
    }
    return asset;
  }

  void write_archive(const std::string& name, const Parts& parts) {
    Asset asset = write_asset(name, options_.key.has_value(), [&](const archive::Consumer& output) {
      archive::TarWriter tar(options_.level, output);
      const std::string top = manifest_.stem() + '/';
      tar.begin_file(top + package::manifest_path(manifest_.name), opened_.head.text.size(), false);
      tar.write(opened_.head.text);
      if (signature_) {
        tar.begin_file(top + package::signature_path(manifest_.name), signature_->size(), false);
        tar.write(*signature_);
      }
      for (const auto& path : archive_order(manifest_, parts)) {
        const auto& file = manifest_.files.at(path);
        tar.begin_file(top + path, file.size, file.executable);
        package::stream_checked(opened_.root / path, manifest_, path,
                                [&](std::string_view piece) { tar.write(piece); });
      }
      tar.finish();
    });
    asset.parts = parts;
    index_.archives.push_back(std::move(asset));
  }

  void write_sbom_file() {
    const std::string path = package::inputs_lock_path(manifest_.name);
    if (!manifest_.files.contains(path)) {
      throw base::failure("cannot make an SBOM: the package has no inputs.lock");
    }
    const auto text = write_sbom(opened_.head, package::read_inputs_lock(opened_.read(path)));
    auto asset = write_asset(manifest_.stem() + std::string(sbom_suffix), options_.key.has_value(),
                             [&](const archive::Consumer& output) { output(text); });
    index_.attachments.push_back(std::move(asset));
  }

  const package::OpenPackage& opened_;
  const package::Manifest& manifest_;
  const Path& work_;
  const Path& folder_; ///< Where the files will be, for messages.
  const PackOptions& options_;
  std::optional<std::string> signature_;
  Index index_;
};

/// Stems are not unique: version 1.0-cu13 has that of 1.0 with the variant cu13. And cupack 1.0
/// named the archive of 1.0-dev as the dev part of 1.0.
void check_no_other_release_is_replaced(const Index& index, const Path& folder) {
  std::set<std::string> names{index.file_name()};
  for (const auto& asset : index.assets()) {
    names.insert(asset.name);
  }
  for (const auto& file : base::list_folder(folder)) {
    if (!file.ends_with(index_suffix) || !file.starts_with(index.stem())) {
      continue;
    }
    Index other;
    try {
      other = read_index_file(folder / file);
    } catch (const base::Error&) {
      continue; // It describes no release.
    }
    const auto assets = other.assets();
    const bool is_ours = other.name == index.name && other.version == index.version &&
                         other.variant == index.variant;
    if (!is_ours && (names.contains(file) ||
                     std::any_of(assets.begin(), assets.end(),
                                 [&](const Asset& asset) { return names.contains(asset.name); }))) {
      throw base::failure(fmt::format("{} would replace files of another release, the one in {}",
                                      index.stem(), base::quote((folder / file).string())),
                          "pack it into another folder");
    }
  }
}

Index write_release(const Source& source, const Path& folder, const PackOptions& options,
                    base::Reporter& reporter) {
  const package::OpenPackage opened = open_unchecked(source);
  check_packable(opened);
  base::make_folders(folder);
  tree::Transaction transaction(folder, reporter);
  base::reclaim_scratch(folder, old_work_prefix);
  const Path work = transaction.staging();
  Index index = Packer(opened, work, folder, options).write_all();
  check_no_other_release_is_replaced(index, folder);

  // An earlier run's signatures must not outlive the files that they describe.
  std::set<std::string> outdated;
  for (const auto& asset : index.assets()) {
    outdated.insert(asset.name + ".minisig");
  }
  for (const auto& name : base::list_folder(work)) {
    if (base::is_folder(folder / name)) {
      throw base::system_failure("write", (folder / name).native(), EISDIR);
    }
    outdated.erase(name);
  }
  transaction.commit(outdated);
  return index;
}

} // namespace

Index pack(const Source& source, const Path& folder, const PackOptions& options,
           base::Reporter& reporter) {
  return source.unless_replaced([&] { return write_release(source, folder, options, reporter); });
}

} // namespace cupack::release
