#include "package/manifest.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"
#include "package/kernel_json.hpp"
#include "package/layout.hpp"
#include "package/schema.hpp"
#include "package/version_order.hpp"

#include <algorithm>
#include <array>

namespace cupack::package {
namespace {

using base::Json;

constexpr std::array<std::string_view, 5> kind_names{"fatbin", "ptx", "relocatable", "static",
                                                     "shared"};

Json to_json(const Image& image) {
  Json out = Json::object({{"target", image.target.name()},
                           {"path", image.path},
                           {"min_driver", image.min_driver.text()},
                           {"kernels", kernels_to_json(image.kernels, ParameterForm::pair)}});
  if (image.ptx_isa) {
    out.set("ptx_isa", image.ptx_isa->text());
  }
  if (image.ptx_from) {
    out.set("ptx_from", image.ptx_from->name());
  }
  return out;
}

Json to_json(const SplitCode& split) {
  Json paths = Json::object();
  for (const auto& [target, path] : split.paths) {
    paths.set(target.name(), path);
  }
  Json lists = Json::array();
  for (const auto& targets : split.target_lists) {
    lists.push(target::names(targets));
  }
  return Json::object({{"paths", std::move(paths)}, {"target_lists", std::move(lists)}});
}

Json to_json(const Library& library) {
  Json out = Json::object({{"path", library.path},
                           {"targets", target::names(library.targets)},
                           {"exports", library.exports},
                           {"symbols", library.symbols},
                           {"links", library.links}});
  if (!library.contains.empty()) {
    out.set("contains", library.contains);
  }
  if (library.split) {
    out.set("split", to_json(*library.split));
  }
  return out;
}

Json to_json(const Host& host) {
  Json out = Json::object(
      {{"arch", host.arch}, {"libc", host.libc}, {"glibc", host.glibc}, {"libdir", host.libdir}});
  if (host.libstdcxx) {
    out.set("libstdcxx", host.libstdcxx);
  }
  if (host.cxxabi) {
    out.set("cxxabi", host.cxxabi);
  }
  return out;
}

Json to_json(const Module& module) {
  Json images = Json::array();
  for (const auto& image : module.images) {
    images.push(to_json(image));
  }
  Json out = Json::object({{"kind", kind_name(module.kind)}, {"images", std::move(images)}});
  if (module.library) {
    out.set("library", to_json(*module.library));
  }
  return out;
}

bool is_in_dev(const std::string& path, const Manifest& manifest) {
  const auto file = manifest.files.find(path);
  return file != manifest.files.end() && file->second.part == dev_part;
}

base::Strings required_features(const Manifest& manifest) {
  std::set<std::string> features;
  for (const auto& entry : manifest.modules) {
    const auto& library = entry.second.library;
    if (library && is_in_dev(library->path, manifest)) {
      features.insert(static_in_dev_feature);
    }
    if (library && library->split) {
      features.insert(split_feature);
    }
  }
  return {features.begin(), features.end()};
}

Json parts_to_json(const Manifest& manifest) {
  std::map<std::string_view, Json> by_part;
  for (const auto& [path, file] : manifest.files) {
    Json entry = Json::object({{"sha256", file.sha256.hex()}, {"size", file.size}});
    if (file.executable) {
      entry.set("executable", true);
    }
    by_part.try_emplace(file.part, Json::object()).first->second.set(path, std::move(entry));
  }
  Json parts = Json::object();
  for (auto& [part, files] : by_part) {
    parts.set(part, Json::object({{"files", std::move(files)}}));
  }
  return parts;
}

void require(bool holds, std::string_view subject, std::string_view complaint) {
  if (!holds) {
    throw base::failure(fmt::format("{} {}", base::quote(subject), complaint));
  }
}

const std::string& checked_name(const std::string& name) {
  require(is_valid_name(name), name, "is not a valid name");
  return name;
}

const std::string& listed_path(const Json& json, const Manifest& manifest, std::string_view part) {
  const auto& path = json.string();
  const auto file = manifest.files.find(path);
  require(file != manifest.files.end() && file->second.part == part, path,
          "is not among the files of its part");
  return path;
}

Image read_image(const Json& json, const target::Target& target, const Manifest& manifest) {
  Image image{.target = target,
              .path = listed_path(json.at("path"), manifest, json.at("target").string())};
  const auto driver = target::CudaVersion::parse(json.at("min_driver").string());
  require(driver.has_value(), image.path, "has no valid min_driver");
  image.min_driver = *driver;
  if (const auto* isa = json.find("ptx_isa")) {
    image.ptx_isa = target::PtxVersion::parse(isa->string());
  }
  if (const auto* from = json.find("ptx_from")) {
    image.ptx_from = target::Target::from_name(from->string());
  }
  if (const auto* kernels = json.find("kernels")) {
    image.kernels = kernels_from_json(*kernels);
  }
  return image;
}

SplitCode read_split(const Json& json, const Manifest& manifest) {
  SplitCode split;
  for (const auto& [name, path] : json.at("paths").members()) {
    if (const auto target = target::Target::from_name(name)) {
      split.paths[*target] = listed_path(path, manifest, name);
    }
  }
  for (const auto& list : json.at("target_lists").items()) {
    const auto targets = read_targets(list);
    for (const auto& target : targets) {
      require(split.paths.contains(target), target.name(), "has no file in a split library");
    }
    split.target_lists.insert(targets);
  }
  return split;
}

Module read_module(const Json& json, ModuleKind kind, const Manifest& manifest) {
  Module module{.kind = kind};
  module.images.reserve(json.at("images").items().size());
  for (const auto& image : json.at("images").items()) {
    if (const auto target = target::Target::from_name(image.at("target").string())) {
      module.images.push_back(read_image(image, *target, manifest));
    }
  }
  if (is_host_kind(kind)) {
    const auto& library = json.at("library");
    const bool in_dev =
        kind == ModuleKind::static_library && is_in_dev(library.at("path").string(), manifest);
    module.library =
        Library{listed_path(library.at("path"), manifest, in_dev ? dev_part : host_part),
                read_targets(library.at("targets")),
                read_strings(library, "exports"),
                read_strings(library, "symbols"),
                read_strings(library, "links"),
                read_strings(library, "contains")};
    if (const auto* split = library.find("split")) {
      module.library->split = read_split(*split, manifest);
    }
    require(manifest.host.has_value(), module.library->path, "is a library, but there is no host");
  }
  return module;
}

void read_parts(const Json& parts, Manifest& manifest) {
  for (const auto& [part, contents] : parts.members()) {
    checked_name(part);
    for (const auto& [path, entry] : contents.at("files").members()) {
      require(is_valid_path(path), path, "is not a plain relative ASCII path");
      const auto* executable = entry.find("executable");
      File file{read_digest(entry.at("sha256")), entry.at("size").natural(),
                executable != nullptr && executable->boolean(), part};
      require(manifest.files.emplace(path, std::move(file)).second, path, "is in two parts");
    }
  }
}

Manifest from_json(const Json& json) {
  check_document(json);
  Manifest manifest{.name = checked_name(json.at("name").string()),
                    .version = json.at("version").string(),
                    .variant = read_optional_string(json, "variant"),
                    .abi = json.at("abi").natural(),
                    .description = read_optional_string(json, "description"),
                    .license = read_optional_string(json, "license"),
                    .toolkit = read_optional_string(json, "toolkit"),
                    .compiled_for = read_optional_string(json, "compiled_for"),
                    .pc_prefix = read_optional_string(json, "pc_prefix")};
  require(is_valid_version(manifest.version), manifest.version, "is not a valid version");
  if (manifest.variant) {
    checked_name(*manifest.variant);
  }
  if (const auto* metadata = json.find("metadata")) {
    manifest.metadata = *metadata;
  }
  if (const auto* host = json.find("host")) {
    manifest.host = Host{host->at("arch").string(),
                         host->at("libc").string(),
                         read_optional_string(*host, "glibc"),
                         host->at("libdir").string(),
                         read_optional_string(*host, "libstdcxx"),
                         read_optional_string(*host, "cxxabi")};
    require(is_valid_path(manifest.host->libdir), manifest.host->libdir, "is not a valid libdir");
  }
  if (const auto* features = json.find("features")) {
    for (const auto& [name, on] : features->members()) {
      manifest.features[checked_name(name)] = on.boolean();
    }
  }
  for (const auto& name : read_strings(json, "absent_modules")) {
    manifest.absent_modules.insert(checked_name(name));
  }
  for (const auto& name : read_strings(json, "internal_modules")) {
    manifest.internal_modules.insert(checked_name(name));
  }
  read_parts(json.at("parts"), manifest);
  for (const auto& [name, module] : json.at("modules").members()) {
    if (const auto kind = parse_kind(module.at("kind").string())) {
      manifest.modules.emplace(checked_name(name), read_module(module, *kind, manifest));
    }
  }
  return manifest;
}

} // namespace

std::string_view kind_name(ModuleKind kind) {
  return kind_names.at(static_cast<std::size_t>(kind));
}

std::optional<ModuleKind> parse_kind(std::string_view name) {
  const auto* found = std::find(kind_names.begin(), kind_names.end(), name);
  if (found == kind_names.end()) {
    return std::nullopt;
  }
  return static_cast<ModuleKind>(found - kind_names.begin());
}

bool is_host_kind(ModuleKind kind) {
  return kind == ModuleKind::static_library || kind == ModuleKind::shared_library;
}

bool has_device_code(const Module& module) {
  return !module.images.empty() || (module.library && !module.library->targets.empty());
}

std::set<target::Targets> target_lists(const Module& module) {
  if (module.library) {
    return module.library->split.value_or(SplitCode()).target_lists;
  }
  target::Targets targets;
  for (const auto& image : module.images) {
    targets.insert(image.target);
  }
  return {targets};
}

void Host::raise_to(const Host& other) {
  for (const auto version : {&Host::glibc, &Host::libstdcxx, &Host::cxxabi}) {
    if (other.*version && (!(this->*version) || is_older(*(this->*version), *(other.*version)))) {
      this->*version = other.*version;
    }
  }
  if (libc == "unknown") {
    libc = other.libc;
  }
}

target::Targets Manifest::targets() const {
  target::Targets all;
  for (const auto& entry : modules) {
    for (const auto& image : entry.second.images) {
      all.insert(image.target);
    }
    if (const auto& library = entry.second.library; library && library->split) {
      all.insert(library->targets.begin(), library->targets.end());
    }
  }
  return all;
}

std::set<std::string> Manifest::parts() const {
  std::set<std::string> all{std::string(common_part)};
  for (const auto& entry : files) {
    all.insert(entry.second.part);
  }
  return all;
}

std::string Manifest::stem() const {
  return fmt::format("{}-{}{}", name, version, variant ? '-' + *variant : "");
}

std::string write_manifest(const Manifest& manifest) {
  Json features = Json::object();
  for (const auto& [name, on] : manifest.features) {
    features.set(name, on);
  }
  Json modules = Json::object();
  for (auto& [name, module] :
       base::parallel_map(manifest.modules, modules_per_thread, [](const auto& entry) {
         return Json::Member{entry.first, to_json(entry.second)};
       })) {
    modules.set(name, std::move(module));
  }
  const auto& absent = manifest.absent_modules;
  Json document = new_document(required_features(manifest));
  if (manifest.compiled_for) {
    document.set("compiled_for", manifest.compiled_for);
  }
  if (manifest.pc_prefix) {
    document.set("pc_prefix", manifest.pc_prefix);
  }
  if (const auto& internal = manifest.internal_modules; !internal.empty()) {
    document.set("internal_modules", base::Strings(internal.begin(), internal.end()));
  }
  return document.set("name", manifest.name)
      .set("version", manifest.version)
      .set("variant", manifest.variant)
      .set("abi", manifest.abi)
      .set("description", manifest.description)
      .set("license", manifest.license)
      .set("metadata", manifest.metadata)
      .set("toolkit", manifest.toolkit)
      .set("host", manifest.host ? to_json(*manifest.host) : Json())
      .set("features", std::move(features))
      .set("modules", std::move(modules))
      .set("absent_modules", base::Strings(absent.begin(), absent.end()))
      .set("parts", parts_to_json(manifest))
      .dump();
}

Manifest read_manifest(const std::string& text, Detail detail) {
  constexpr std::array<std::string_view, 5> kernels{"modules", "*", "images", "*", "kernels"};
  try {
    return from_json(detail == Detail::whole ? Json::parse(text) : Json::skim(text, kernels));
  } catch (const base::Error& error) {
    throw error.within("cannot use the manifest").as(base::ErrorKind::untrusted);
  }
}

} // namespace cupack::package
