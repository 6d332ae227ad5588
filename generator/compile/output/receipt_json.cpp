#include "compile/output/receipt.hpp"
#include "package/layout.hpp"
#include "package/schema.hpp"

#include <cmath>

namespace cupack::compile {
namespace {

using base::Json;

double to_tenths(double ms) { return std::round(ms * 10) / 10; }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// Null unless the tree was written.
Json within_tree(const Receipt& receipt, const std::optional<std::string>& path) {
  return receipt.result.package && path ? Json(base::absolute_path(receipt.tree / *path).string())
                                        : Json();
}

Json images_to_json(const Receipt& receipt) {
  Json images = Json::array();
  for (const auto& image : receipt.result.images) {
    images.push(
        Json::object({{"module", image.module},
                      {"target", image.target ? image.target->name() : Json()},
                      {"path", within_tree(receipt, image.path)},
                      {"status", name_of(image.status)},
                      {"reason", text_or_null(image.reason)},
                      {"elapsed_ms", std::llround(image.elapsed_ms)},
                      {"inputs_hash", image.inputs_hash ? image.inputs_hash->hex() : Json()},
                      {"remote", image.remote}}));
  }
  return images;
}

Json modules_to_json(const Receipt& receipt) {
  const auto& package = receipt.result.package;
  Json modules = Json::object();
  for (const auto& [name, module] : receipt.modules) {
    const bool present = package && package->modules.contains(name);
    const auto kind = present ? package->modules.at(name) : module.kind;
    modules.set(name, Json::object({{"present", present},
                                    {"kind", kind ? package::kind_name(*kind) : Json()},
                                    {"optional", module.optional}}));
  }
  return modules;
}

} // namespace

Json error_to_json(const base::Error& error) {
  return Json::object({{"message", error.message()},
                       {"hint", text_or_null(error.hint())},
                       {"exit_code", static_cast<int>(error.kind())}});
}

Json link_to_json(const std::vector<package::LinkLibrary>& libraries,
                  const base::Strings& folders) {
  Json rows = Json::array();
  for (const auto& [name, is_static] : libraries) {
    rows.push(Json::object({{"name", name}, {"kind", is_static ? "static" : "shared"}}));
  }
  return Json::object({{"libraries", std::move(rows)}, {"folders", folders}});
}

Json to_json(const Receipt& receipt) {
  Json features = Json::object();
  for (const auto& [name, on] : receipt.features) {
    features.set(name, on);
  }
  Json steps = Json::object();
  for (std::size_t tool = 0; tool < tool_names.size(); ++tool) {
    steps.set(tool_names.at(tool), receipt.steps_run.at(tool));
  }
  Json timings = Json::object();
  for (const auto& [phase, ms] : receipt.timings_ms) {
    timings.set(phase, to_tenths(ms));
  }
  const auto& toolkit = receipt.toolkit;
  const auto& built = receipt.result.package;
  const auto libraries = built ? built->libraries : std::vector<package::LinkLibrary>();
  const auto& triggers = receipt.result.triggers;
  Json json = package::new_document();
  json.set("ok", !receipt.error)
      .set("error", receipt.error ? error_to_json(*receipt.error) : Json())
      .set("name", text_or_null(receipt.name))
      .set("version", text_or_null(receipt.version))
      .set("variant", receipt.variant)
      .set("abi", receipt.abi)
      .set("tree", within_tree(receipt, ""))
      .set("kernel_folder", within_tree(receipt, package::own_folder(receipt.name)))
      .set("include_folder", within_tree(receipt, "include"))
      .set("toolkit",
           toolkit ? Json::object({{"nvcc", toolkit->nvcc.string()}, {"version", toolkit->version}})
                   : Json())
      .set("targets", target::names(receipt.targets))
      .set("targets_from", text_or_null(receipt.targets_from))
      .set("features", std::move(features))
      .set("modules", modules_to_json(receipt))
      .set("images", images_to_json(receipt))
      .set("link", link_to_json(libraries, receipt.link_folders))
      .set("inputs", Json::object({{"files", triggers.files},
                                   {"folders", triggers.folders},
                                   {"variables", receipt.variables}}))
      .set("warnings", receipt.warnings)
      .set("steps_run", std::move(steps))
      .set("timings_ms", std::move(timings))
      .set("cpu_ms", Json::object({{"cupack", to_tenths(receipt.own_cpu_ms)},
                                   {"tools", to_tenths(receipt.tools_cpu_ms)}}));
  return json;
}

} // namespace cupack::compile
