#include "release/wheel.hpp"

#include "archive/zip.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"
#include "release/open.hpp"
#include "tree/transaction.hpp"

#include <algorithm>
#include <fcntl.h>

namespace cupack::release {
namespace {

/// Unless its owner has asked for more.
constexpr std::uint64_t pypi_file_limit = 100 << 20;

std::string how_to_shrink(const WheelOptions& options) {
  return options.split ? "give shared modules 'split = true', or make several packages"
                       : "--split gives each target a wheel of its own, and a shared module takes "
                         "part with 'split = true'";
}

/// A zip that lists its own files.
class WheelWriter {
public:
  WheelWriter(const package::OpenPackage& opened, int level, archive::Consumer output)
      : opened_(opened), zip_(level, std::move(output)) {}

  void add(const std::string& name, const std::string& text) {
    zip_.add(name, false, [&](const archive::Consumer& consume) { consume(text); });
    record_ += record_line(name, base::Sha256::of(text), text.size());
  }

  void add(const std::string& name, const ListedFile& listed) {
    const auto& file = opened_.manifest().files.at(listed.path);
    zip_.add(name, file.executable, [&](const archive::Consumer& consume) {
      package::stream_checked(opened_.root / listed.path, opened_.manifest(), listed.path, consume);
    });
    record_ += record_line(name, file.sha256, file.size);
  }

  void finish(const std::string& dist_info) {
    const auto name = dist_info + "RECORD";
    zip_.add(name, false,
             [&](const archive::Consumer& consume) { consume(record_ + name + ",,\n"); });
    zip_.finish();
  }

private:
  const package::OpenPackage& opened_;
  archive::ZipWriter zip_;
  std::string record_;
};

base::Error too_large_error(const PlannedWheel& wheel, const WheelOptions& options) {
  return base::failure(archive::ZipTooLarge().message(), how_to_shrink(options))
      .within("cannot write " + wheel.file_name());
}

/// Spares compressing what cannot fit. Whether the sum of the files does is known only afterwards.
bool may_fit_a_zip(const PlannedWheel& wheel, const package::Manifest& manifest) {
  constexpr std::size_t generated_files = 3;
  const auto is_too_large = [&](const auto& file) {
    const auto* listed = std::get_if<ListedFile>(&file.second);
    return listed != nullptr && manifest.files.at(listed->path).size >= archive::max_zip_bytes;
  };
  return wheel.files.size() + generated_files <= archive::max_zip_files &&
         std::none_of(wheel.files.begin(), wheel.files.end(), is_too_large);
}

/// `shown` is where the file will be, for messages.
Asset write_wheel(const package::OpenPackage& opened, const PlannedWheel& wheel, int level,
                  const base::Path& path, const base::Path& shown) {
  base::Fd file = base::open_file(path, O_WRONLY | O_CREAT | O_EXCL);
  base::Sha256Hasher hasher;
  Asset asset{wheel.file_name()};
  WheelWriter writer(opened, level, [&](std::string_view bytes) {
    base::write_all(file, bytes, shown);
    hasher.update(bytes);
    asset.size += bytes.size();
  });
  // .dist-info comes last, so that an installer can fetch the metadata from the end alone.
  const auto dist_info = wheel.dist_info();
  for (const bool is_metadata : {false, true}) {
    for (const auto& entry : wheel.files) {
      if (entry.first.starts_with(dist_info) == is_metadata) {
        std::visit([&](const auto& contents) { writer.add(entry.first, contents); }, entry.second);
      }
    }
  }
  writer.add(dist_info + "METADATA", core_metadata(wheel.distribution));
  writer.add(dist_info + "WHEEL", wheel_metadata(wheel.tag.text(), wheel.pure));
  writer.finish(dist_info);
  file.close(shown);
  asset.sha256 = hasher.finish();
  return asset;
}

std::vector<WrittenWheel> write_all_wheels(const Source& source, const base::Path& folder,
                                           const WheelOptions& options, base::Reporter& reporter) {
  const auto opened = open_package(source);
  opened.require_all_parts("make a wheel of");
  const auto planned = plan_wheels(opened, options.split, reporter);
  for (const auto& wheel : planned) {
    if (base::is_folder(folder / wheel.file_name())) {
      throw base::system_failure("write", (folder / wheel.file_name()).native(), EISDIR);
    }
    if (!may_fit_a_zip(wheel, opened.manifest())) {
      throw too_large_error(wheel, options);
    }
  }
  tree::Transaction transaction(folder, reporter);
  const base::Path work = transaction.staging();
  std::vector<WrittenWheel> written(planned.size());
  base::parallel_for(planned.size(), base::core_count(), [&](std::size_t index) {
    const auto& wheel = planned[index];
    const auto name = wheel.file_name();
    try {
      written[index] = {wheel.distribution, wheel.tag,
                        write_wheel(opened, wheel, options.level, work / name, folder / name)};
    } catch (const archive::ZipTooLarge&) {
      throw too_large_error(wheel, options);
    }
  });
  transaction.commit({});
  return written;
}

} // namespace

std::vector<WrittenWheel> write_wheels(const Source& source, const base::Path& folder,
                                       const WheelOptions& options, base::Reporter& reporter) {
  auto wheels =
      source.unless_replaced([&] { return write_all_wheels(source, folder, options, reporter); });
  for (const auto& wheel : wheels) {
    if (wheel.file.size > pypi_file_limit && options.level > 0) {
      reporter.warning(fmt::format("{} has {}, more than PyPI takes by default; {}",
                                   wheel.file.name, base::human_size(wheel.file.size),
                                   how_to_shrink(options)));
    }
  }
  return wheels;
}

} // namespace cupack::release
