#include "release/pack.hpp"

#include "archive/tar.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "os/file_lock.hpp"
#include "package/layout.hpp"
#include "release/open.hpp"
#include "release/sbom.hpp"

#include <fcntl.h>

namespace cupack::release {
namespace {

using base::Path;
using package::Parts;

constexpr std::string_view work_prefix = ".cupack-pack-";

/// Opens a tree without checking its files' contents: pack checks each as it reads it, to read it
/// only once.
package::OpenPackage open_unchecked(const Source& source) {
  const auto root = source.tree();
  if (!root) {
    return open_package(source);
  }
  auto parts = package::present_parts(*root, source.manifest());
  package::check_nothing_unlisted(*root, source.manifest());
  return {*root, source.head(), std::move(parts)};
}

void check_packable(const package::OpenPackage& opened) {
  const auto& manifest = opened.manifest();
  for (const auto& part : manifest.parts()) {
    if (!opened.parts.contains(part)) {
      throw base::failure(
          fmt::format("cannot pack {}: its part {} is not there", manifest.name, part),
          "give the build's whole tree, or all its archives, or their index");
    }
    if (manifest.variant && ('-' + *manifest.variant).ends_with('-' + part)) {
      throw base::usage_error(
          fmt::format("the variant {} ends like the part {}, so archives' names could clash",
                      base::quote(*manifest.variant), part),
          "build with another --variant");
    }
  }
}

class Packer {
public:
  Packer(const package::OpenPackage& opened, const Path& work, const PackOptions& options)
      : opened_(opened), manifest_(opened.manifest()), work_(work), options_(options),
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
        write_archive(fmt::format("{}-{}.tar.zst", manifest_.stem(), part), {part});
      }
    } else {
      write_archive(manifest_.stem() + ".tar.zst", opened_.parts);
    }
    if (options_.sbom) {
      write_sbom_file();
    }
    base::write_file(work_ / index_.file_name(), write_index(index_), {.durable = true});
    return index_;
  }

private:
  Asset write_asset(const std::string& name, bool sign,
                    const std::function<void(const archive::Consumer&)>& produce) {
    const base::Fd file = base::open_file(work_ / name, O_WRONLY | O_CREAT | O_EXCL);
    base::Sha256Hasher hasher;
    package::Prehash prehash;
    Asset asset{name};
    produce([&](std::string_view bytes) {
      base::write_all(file, bytes, work_.parent_path() / name);
      hasher.update(bytes);
      if (sign) {
        prehash.update(bytes);
      }
      asset.size += bytes.size();
    });
    base::sync_path(work_ / name);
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
      for (const auto& [path, file] : manifest_.files) {
        if (parts.contains(file.part)) {
          tar.begin_file(top + path, file.size, file.executable);
          package::stream_checked(opened_.root, manifest_, path,
                                  [&](std::string_view piece) { tar.write(piece); });
        }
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
    auto asset = write_asset(manifest_.stem() + ".cdx.json", options_.key.has_value(),
                             [&](const archive::Consumer& output) { output(text); });
    index_.attachments.push_back(std::move(asset));
  }

  const package::OpenPackage& opened_;
  const package::Manifest& manifest_;
  const Path& work_;
  const PackOptions& options_;
  std::optional<std::string> signature_;
  Index index_;
};

} // namespace

Index pack(const Source& source, const Path& folder, const PackOptions& options) {
  const package::OpenPackage opened = open_unchecked(source);
  check_packable(opened);
  base::make_folders(folder);
  const auto lock = os::FileLock::acquire(folder);
  std::error_code ignored;
  for (const auto& name : base::list_folder(folder)) {
    if (name.starts_with(work_prefix)) {
      std::filesystem::remove_all(folder / name, ignored); // Of a run that was killed.
    }
  }
  const base::TempFolder work(folder, work_prefix);
  Index index = Packer(opened, work.path(), options).write_all();

  // An earlier run's index and signatures must not outlive the files that they describe.
  std::filesystem::remove(folder / index.file_name(), ignored);
  for (const auto& asset : index.assets()) {
    std::filesystem::remove(folder / (asset.name + ".minisig"), ignored);
  }
  for (const auto& asset : index.assets()) {
    base::rename_path(work.path() / asset.name, folder / asset.name);
  }
  base::sync_path(folder);
  base::rename_path(work.path() / index.file_name(), folder / index.file_name());
  base::sync_path(folder);
  return index;
}

} // namespace cupack::release
