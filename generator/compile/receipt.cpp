#include "compile/receipt.hpp"

#include "emit/pkg_config.hpp"
#include "package/layout.hpp"
#include "package/schema.hpp"

#include <cmath>
#include <sys/resource.h>

namespace cupack::compile {
namespace {

using base::Json;

constexpr std::array status_names{"built", "cached", "prebuilt", "skipped", "rejected", "failed"};

double rounded(double ms) { return std::round(ms * 10) / 10; }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json to_json(const Row& row, const Options& options, bool written) {
  return Json::object({{"module", row.module},
                       {"target", row.target ? row.target->name() : Json()},
                       {"path", row.path && written ? (options.tree / *row.path).string() : Json()},
                       {"status", status_names.at(static_cast<std::size_t>(row.status))},
                       {"reason", text_or_null(row.reason)},
                       {"elapsed_ms", std::llround(row.elapsed_ms)},
                       {"inputs_hash", row.inputs_hash ? row.inputs_hash->hex() : Json()},
                       {"remote", row.remote}});
}

Json modules_to_json(const Project& project, const std::optional<package::Manifest>& manifest) {
  Json modules = Json::object();
  for (const auto& module : project.recipe.modules) {
    const bool present = manifest && manifest->modules.contains(module.name);
    const auto kind = present ? manifest->modules.at(module.name).kind : module.kind;
    modules.set(module.name, Json::object({{"present", present},
                                           {"kind", kind ? package::kind_name(*kind) : Json()},
                                           {"optional", module.optional}}));
  }
  return modules;
}

Json link_to_json(const Project& project, const Options& options,
                  const std::optional<package::Manifest>& manifest) {
  Json libraries = Json::array();
  base::Strings folders;
  if (manifest && manifest->host) {
    const auto add = [&](const std::string& name, bool is_static) {
      libraries.push(Json::object({{"name", name}, {"kind", is_static ? "static" : "shared"}}));
    };
    const auto outside = emit::outside_libraries(*manifest);
    for (const auto& [name, module] : manifest->modules) {
      if (module.library && !base::contains(outside, name)) {
        add(name, module.kind == package::ModuleKind::static_library);
      }
    }
    for (const auto& name : outside) {
      const auto own = manifest->modules.find(name);
      add(name, own != manifest->modules.end()
                    ? own->second.kind == package::ModuleKind::static_library
                    : name.ends_with("_static") || name == "cudadevrt");
    }
    folders.push_back((options.tree / manifest->host->libdir).string());
    for (const auto& folder :
         project.toolchain ? project.toolchain->library_folders() : base::Strings()) {
      if (base::is_folder(folder)) {
        folders.push_back(std::filesystem::canonical(folder).string());
      }
    }
  }
  return Json::object({{"libraries", std::move(libraries)}, {"folders", folders}});
}

double cpu_ms(int who) {
  rusage usage{};
  ::getrusage(who, &usage);
  const auto seconds = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec;
  const auto microseconds = usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
  return rounded(static_cast<double>(seconds) * 1e3 + static_cast<double>(microseconds) / 1e3);
}

} // namespace

Json describe_build(const Project& project, const Options& options, const Made& made) {
  const auto& package = project.recipe.package;
  const bool written = made.manifest.has_value();
  const auto within_tree = [&](const std::string& path) {
    return written ? Json(base::absolute_path(options.tree / path).string()) : Json();
  };
  Json images = Json::array();
  for (const auto& row : made.rows) {
    images.push(to_json(row, options, written));
  }
  Json features = Json::object();
  for (const auto& [name, on] : project.features) {
    features.set(name, on);
  }
  Json toolkit;
  if (project.toolchain) {
    toolkit = Json::object({{"nvcc", project.toolchain->nvcc.path.string()},
                            {"version", project.toolchain->facts.cuda}});
  }

  Json receipt = package::new_document();
  receipt.set("name", text_or_null(package.name))
      .set("version", text_or_null(package.version))
      .set("variant", options.variant)
      .set("abi", package.abi)
      .set("tree", within_tree(""))
      .set("kernel_folder", within_tree(package::own_folder(package.name)))
      .set("include_folder", within_tree("include"))
      .set("toolkit", std::move(toolkit))
      .set("targets", target::names(project.targets.targets))
      .set("targets_from", text_or_null(project.targets.chosen_by))
      .set("features", std::move(features))
      .set("modules", modules_to_json(project, made.manifest))
      .set("images", std::move(images))
      .set("link", link_to_json(project, options, made.manifest))
      .set("inputs", Json::object({{"files", made.watched_files},
                                   {"folders", made.watched_folders},
                                   {"variables", variables_read(project, options)}}));
  return receipt;
}

Json as_repeated(Json receipt) {
  Json images = Json::array();
  for (Json row : receipt.at("images").items()) {
    if (const auto& status = row.at("status").string(); status == "built" || status == "cached") {
      row.set("status", "cached").set("reason", nullptr).set("elapsed_ms", 0).set("remote", false);
    }
    images.push(std::move(row));
  }
  receipt.set("images", std::move(images));
  return receipt;
}

void describe_run(Json& receipt, const StepCounts& steps, const Timings& timings,
                  const std::optional<base::Error>& error) {
  Json counts = Json::object();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    counts.set(tool_names.at(i), steps.at(i));
  }
  Json times = Json::object();
  for (const auto& [phase, ms] : timings) {
    const auto* before = times.find(phase);
    times.set(phase, rounded(ms + (before != nullptr ? before->number() : 0)));
  }
  Json failure;
  if (error) {
    failure = Json::object({{"message", error->message()},
                            {"hint", text_or_null(error->hint())},
                            {"exit_code", static_cast<int>(error->kind())}});
  }
  receipt.set("ok", !error)
      .set("error", std::move(failure))
      .set("steps_run", std::move(counts))
      .set("timings_ms", std::move(times))
      .set("cpu_ms",
           Json::object({{"cupack", cpu_ms(RUSAGE_SELF)}, {"tools", cpu_ms(RUSAGE_CHILDREN)}}));
}

} // namespace cupack::compile
