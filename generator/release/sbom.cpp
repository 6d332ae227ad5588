#include "release/sbom.hpp"

#include "base/format.hpp"
#include "release/spdx.hpp"

namespace cupack::release {
namespace {

using base::Json;

Json list_of(Json item) { return Json::array().push(std::move(item)); }

Json hashes(const base::Sha256& digest) {
  return list_of(Json::object({{"alg", "SHA-256"}, {"content", digest.hex()}}));
}

Json property(std::string_view name, const std::string& value) {
  return Json::object({{"name", fmt::format("cupack:{}", name)}, {"value", value}});
}

/// A name-based UUID, cut from the manifest's digest.
std::string serial_number(const base::Sha256& digest) {
  const std::string hex = digest.hex();
  return fmt::format("urn:uuid:{}-{}-5{}-8{}-{}", hex.substr(0, 8), hex.substr(8, 4),
                     hex.substr(13, 3), hex.substr(17, 3), hex.substr(20, 12));
}

/// CycloneDX takes any other text only as a licence's name.
Json describe_licence(const std::string& text) {
  return is_spdx_expression(text) ? Json::object({{"expression", text}})
                                  : Json::object({{"license", Json::object({{"name", text}})}});
}

Json describe_package(const package::SignedManifest& head, const package::InputsLock& inputs) {
  const auto& manifest = head.manifest;
  Json properties = Json::array();
  properties.push(property("abi", std::to_string(manifest.abi)));
  properties.push(property("manifest_sha256", head.digest().hex()));
  properties.push(property("targets", base::join(target::names(inputs.targets), " ")));
  if (manifest.variant) {
    properties.push(property("variant", *manifest.variant));
  }
  for (const auto& [name, value] : inputs.settings) {
    properties.push(property("setting:" + name, value));
  }
  Json component = Json::object({{"type", "library"},
                                 {"bom-ref", "package"},
                                 {"name", manifest.name},
                                 {"version", manifest.version},
                                 {"properties", std::move(properties)}});
  if (manifest.description) {
    component.set("description", *manifest.description);
  }
  if (manifest.license) {
    component.set("licenses", list_of(describe_licence(*manifest.license)));
  }
  return component;
}

Json describe_tools(const package::InputsLock& inputs) {
  Json tools = Json::array();
  if (const auto& toolchain = inputs.toolchain) {
    tools.push(Json::object(
        {{"type", "application"}, {"name", "CUDA Toolkit"}, {"version", toolchain->cuda}}));
    tools.push(Json::object({{"type", "application"},
                             {"name", "host compiler"},
                             {"version", toolchain->host_compiler}}));
    for (const auto& [name, digest] : toolchain->tools) {
      tools.push(Json::object({{"type", "file"}, {"name", name}, {"hashes", hashes(digest)}}));
    }
  }
  return Json::object({{"components", std::move(tools)}});
}

} // namespace

std::string write_sbom(const package::SignedManifest& head, const package::InputsLock& inputs) {
  Json components = Json::array();
  base::Strings references;
  const auto add = [&](std::string_view group, const std::string& name, Json component) {
    references.push_back(fmt::format("{}:{}", group, name));
    components.push(std::move(component.set("name", name).set("bom-ref", references.back())));
  };
  for (const auto& [name, module] : inputs.modules) {
    Json properties = list_of(property("kind", module.kind));
    properties.push(property("sources", base::join(module.sources, " ")));
    properties.push(property("flags", base::join(module.flags, " ")));
    add("module", name, Json::object({{"type", "library"}, {"properties", std::move(properties)}}));
  }
  for (const auto& [path, digest] : inputs.files) {
    add("file", path, Json::object({{"type", "file"}, {"hashes", hashes(digest)}}));
  }
  return Json::object({{"bomFormat", "CycloneDX"},
                       {"specVersion", "1.5"},
                       {"serialNumber", serial_number(head.digest())},
                       {"version", 1},
                       {"metadata", Json::object({{"component", describe_package(head, inputs)},
                                                  {"tools", describe_tools(inputs)}})},
                       {"components", std::move(components)},
                       {"dependencies",
                        list_of(Json::object({{"ref", "package"}, {"dependsOn", references}}))}})
      .dump();
}

} // namespace cupack::release
