#include "release/index.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "package/layout.hpp"
#include "package/limits.hpp"
#include "package/schema.hpp"

#include <algorithm>

namespace cupack::release {
namespace {

using base::Json;

Json to_json(const std::vector<Asset>& assets) {
  Json list = Json::array();
  for (const auto& asset : assets) {
    Json entry =
        Json::object({{"name", asset.name}, {"size", asset.size}, {"sha256", asset.sha256.hex()}});
    if (!asset.parts.empty()) {
      entry.set("parts", base::Strings(asset.parts.begin(), asset.parts.end()));
    }
    list.push(std::move(entry));
  }
  return list;
}

/// A name becomes part of paths and URLs, so it must be the stem and a plain ending.
std::vector<Asset> read_assets(const Json& list, const std::string& stem) {
  std::vector<Asset> assets;
  for (const auto& entry : list.items()) {
    const auto parts = package::read_strings(entry, "parts");
    Asset asset{entry.at("name").string(), entry.at("size").natural(),
                package::read_digest(entry.at("sha256")),
                package::Parts(parts.begin(), parts.end())};
    if (!asset.name.starts_with(stem) ||
        !package::is_valid_name('_' + asset.name.substr(stem.size())) ||
        asset.name.ends_with(index_suffix)) {
      throw base::failure(fmt::format("{} is no file of {}", base::quote(asset.name), stem));
    }
    if (asset.size > package::max_package_bytes) {
      throw base::failure(fmt::format("{} is over the limit of {}", asset.name,
                                      base::human_size(package::max_package_bytes)));
    }
    assets.push_back(std::move(asset));
  }
  return assets;
}

Index from_json(const Json& json) {
  package::check_document(json);
  Index index{json.at("name").string(), json.at("version").string(),
              package::read_optional_string(json, "variant"),
              package::read_digest(json.at("manifest_sha256"))};
  if (!package::is_valid_name(index.name) || !package::is_valid_version(index.version) ||
      (index.variant && !package::is_valid_name(*index.variant))) {
    throw base::failure(fmt::format("{} is not a package's name", base::quote(index.stem())));
  }
  index.archives = read_assets(json.at("archives"), index.stem());
  index.attachments = read_assets(json.at("attachments"), index.stem());
  if (std::none_of(index.archives.begin(), index.archives.end(), [](const Asset& archive) {
        return archive.parts.contains(std::string(package::common_part));
      })) {
    throw base::failure("it lists no archive with the part common");
  }
  return index;
}

} // namespace

bool Asset::matches(const base::Path& path) const {
  std::error_code ignored;
  return std::filesystem::file_size(path, ignored) == size && base::Sha256::of_file(path) == sha256;
}

std::string Index::stem() const {
  return package::Manifest{.name = name, .version = version, .variant = variant}.stem();
}

std::vector<Asset> Index::assets() const {
  auto all = archives;
  all.insert(all.end(), attachments.begin(), attachments.end());
  return all;
}

void Index::check_describes(const package::SignedManifest& head) const {
  package::check_identity(head.manifest, {name, version, variant.value_or("")});
  if (head.digest() != manifest) {
    throw base::untrusted("its manifest is not the one that the index names",
                          "use an index and archives from one run of 'cupack pack'");
  }
}

std::string write_index(const Index& index) {
  return package::new_document()
      .set("name", index.name)
      .set("version", index.version)
      .set("variant", index.variant)
      .set("manifest_sha256", index.manifest.hex())
      .set("archives", to_json(index.archives))
      .set("attachments", to_json(index.attachments))
      .dump();
}

Index read_index(std::string_view text) {
  try {
    return from_json(Json::parse(base::decode_text(text)));
  } catch (const base::Error& error) {
    throw error.within("cannot use the index").as(base::ErrorKind::untrusted);
  }
}

Index read_index_file(const base::Path& file) {
  try {
    return read_index(base::read_file(file, package::max_listing_bytes));
  } catch (const base::Error& error) {
    throw error.within(base::quote(file.string())).as(base::ErrorKind::untrusted);
  }
}

} // namespace cupack::release
