#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/options/device_options.hpp"
#include "cli/options/trust_options.hpp"
#include "driver/devices.hpp"
#include "libcupack/loader/verdict.hpp"
#include "release/open.hpp"

#include <algorithm>

namespace cupack::cli {
namespace {

using base::Json;

/// One GPU, described or present, and what each module gets on it.
struct GpuCheck {
  target::Device device{};
  std::optional<driver::Gpu> gpu{};
  std::map<std::string, loader::Verdict> verdicts{};

  bool ok() const {
    return std::all_of(verdicts.begin(), verdicts.end(),
                       [](const auto& entry) { return entry.second.ok; });
  }
};

std::vector<GpuCheck> present_gpus() {
  constexpr const char* offline = "name a GPU with --gpu to check without one";
  driver::Devices devices;
  try {
    devices = driver::query_devices();
  } catch (const base::Error& error) {
    throw base::failure(error.message(), fmt::format("{}{}{}", error.hint(),
                                                     error.hint().empty() ? "" : "; or ", offline));
  }
  if (devices.gpus.empty()) {
    throw base::failure("the driver finds no GPU", offline);
  }
  std::vector<GpuCheck> checks;
  for (const auto& gpu : devices.gpus) {
    checks.push_back({{gpu.capability, devices.cuda}, gpu});
  }
  return checks;
}

std::set<std::string> chosen_modules(const Arguments& arguments,
                                     const package::Manifest& manifest) {
  base::Strings all;
  for (const auto& entry : manifest.modules) {
    all.push_back(entry.first);
  }
  const auto named = [&](std::string_view option, bool may_be_absent) {
    std::set<std::string> names;
    const auto list = base::join(arguments.values(option), ",");
    for (const auto piece : base::split(list, ",; ")) {
      const std::string name(piece);
      if (!manifest.modules.contains(name) &&
          !(may_be_absent && manifest.absent_modules.contains(name))) {
        throw base::usage_error(
            fmt::format("{} has no module {}", base::quote(manifest.name), base::quote(name)),
            base::did_you_mean(name, all));
      }
      names.insert(name);
    }
    return names;
  };
  auto chosen =
      arguments.has("--modules") ? named("--modules", false) : std::set(all.begin(), all.end());
  for (const auto& name : named("--except", true)) {
    chosen.erase(name);
  }
  if (chosen.empty()) {
    throw base::failure(fmt::format("there is no module of {} to check", manifest.stem()),
                        "'cupack inspect' lists its modules");
  }
  return chosen;
}

Json to_json(const std::string& name, package::ModuleKind kind, const loader::Verdict& verdict) {
  Json rejected = Json::array();
  for (const auto& rejection : verdict.rejected) {
    rejected.push(Json::object({{"target", rejection.target.name()},
                                {"reason", rejection.refusal.reason},
                                {"remedy", rejection.refusal.remedy}}));
  }
  return Json::object({{"name", name},
                       {"kind", package::kind_name(kind)},
                       {"ok", verdict.ok},
                       {"loaded", verdict.loaded},
                       {"target", verdict.target ? Json(verdict.target->name()) : Json()},
                       {"rejected", std::move(rejected)}});
}

Json to_json(const GpuCheck& check, const package::Manifest& manifest) {
  Json modules = Json::array();
  for (const auto& [name, verdict] : check.verdicts) {
    modules.push(to_json(name, manifest.modules.at(name).kind, verdict));
  }
  const auto driver = check.device.driver;
  return Json::object({{"index", check.gpu ? Json(check.gpu->index) : Json()},
                       {"name", check.gpu ? Json(check.gpu->name) : Json()},
                       {"compute_capability", check.device.capability.text()},
                       {"driver", driver == loader::any_driver ? Json() : Json(driver.text())},
                       {"ok", check.ok()},
                       {"modules", std::move(modules)}});
}

std::string outcome(package::ModuleKind kind, const loader::Verdict& verdict) {
  if (!verdict.target) {
    return verdict.ok ? "has no device code" : "NO IMAGE";
  }
  base::Strings words{verdict.target->name()};
  if (verdict.loaded) {
    words.emplace_back("loaded");
  }
  if (kind == package::ModuleKind::relocatable) {
    words.emplace_back("to be linked");
  } else if (verdict.target->is_ptx()) {
    words.emplace_back("compiled by the driver at first use");
  }
  return base::join(words, ", ");
}

std::string to_text(const GpuCheck& check, const package::Manifest& manifest) {
  std::string text =
      check.gpu ? fmt::format("GPU {}, {}: ", check.gpu->index, base::printable(check.gpu->name))
                : "";
  text += loader::describe(check.device) + '\n';
  std::size_t width = 0;
  for (const auto& entry : check.verdicts) {
    width = std::max(width, entry.first.size());
  }
  for (const auto& [name, verdict] : check.verdicts) {
    text +=
        fmt::format("  {:{}}  {}\n", name, width, outcome(manifest.modules.at(name).kind, verdict));
    for (const auto& rejection : verdict.rejected) {
      // If the module has a usable image, show only the images that the driver itself refused.
      if (!verdict.ok || rejection.driver_code != 0) {
        text += fmt::format("    {} {}\n", rejection.target.name(), rejection.refusal.reason);
        for (const auto line : base::split(rejection.log, "\n")) {
          text += fmt::format("      {}\n", base::printable(line));
        }
      }
    }
    if (!verdict.ok && !verdict.rejected.empty()) {
      text +=
          fmt::format("    hint: {}\n", base::join(loader::remedies(verdict.rejected), "; or "));
    }
  }
  return text;
}

int run_check(const Arguments& arguments, Console& console) {
  std::vector<GpuCheck> checks;
  for (const auto& device : described_devices(arguments)) {
    checks.push_back({device});
  }
  auto opened = release::open_package(arguments.path("PACKAGE"), optional_trust(arguments));
  const auto modules = chosen_modules(arguments, opened.manifest());
  if (checks.empty()) {
    checks = present_gpus();
  }
  loader::Package package(std::move(opened.head), loader::tree_storage(opened.root));
  const auto& manifest = package.manifest();

  Json gpus = Json::array();
  std::size_t failed = 0;
  for (auto& check : checks) {
    for (const auto& module : modules) {
      base::throw_if_interrupted();
      check.verdicts[module] = check.gpu ? loader::try_loading(package, module, check.gpu->index)
                                         : loader::predict(package, module, check.device);
    }
    failed += check.ok() ? 0 : 1;
    if (arguments.has("--json")) {
      gpus.push(to_json(check, manifest));
    } else {
      console.print(to_text(check, manifest));
    }
  }
  if (arguments.has("--json")) {
    console.print_json(Json::object({{"name", manifest.name},
                                     {"version", manifest.version},
                                     {"ok", failed == 0},
                                     {"gpus", std::move(gpus)}}));
  }
  if (failed != 0) {
    throw base::failure(fmt::format("{} lacks an image on {} of {}", manifest.stem(), failed,
                                    base::count_of(checks.size(), "GPU")),
                        "if a module is not meant for every GPU, pass over it with --except");
  }
  return 0;
}

Option list_option(std::string name, std::string help) {
  return {.name = std::move(name),
          .value = "LIST",
          .help = std::move(help),
          .takes = Takes::text,
          .repeatable = true};
}

} // namespace

Command check_command() {
  return {
      .name = "check",
      .summary = "Say which image each module gets on a GPU, or why none",
      .description =
          "With --gpu it needs no GPU and no driver, and answers for every pair of a GPU and a "
          "driver. Without it, every module is loaded on each GPU that is present. The exit code "
          "is 1 if some module has no image on some GPU.",
      .options = {{.name = "PACKAGE",
                   .help = "A package tree or archive",
                   .takes = Takes::path,
                   .required = true},
                  list_option("--gpu",
                              "Compute capabilities, as 8.9, or with a driver, as 8.9@12.4"),
                  list_option("--driver", "Drivers by CUDA version, as 12.4, or by release, as "
                                          "550.54; the default is one that is new enough"),
                  list_option("--modules", "Check only these modules"),
                  list_option("--except", "Do not check these modules"),
                  pubkey_option(),
                  allow_unsigned_option(),
                  json_option()},
      .run = run_check};
}

} // namespace cupack::cli
