#include "compile/build.hpp"

#include "base/format.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/options/build_options.hpp"
#include "emit/depfile.hpp"
#include "package/layout.hpp"

#include <algorithm>
#include <fcntl.h>
#include <sys/stat.h>

namespace cupack::cli {
namespace {

using base::Json;

/// The places that this build writes to.
std::vector<base::Path> outputs_of(const Arguments& arguments) {
  std::vector<base::Path> outputs;
  for (const auto* name : {"--output", "--flat", "--stamp", "--depfile", "--receipt", "--trace"}) {
    if (const auto path = arguments.value(name)) {
      std::error_code in_no_folder; // As a pipe is.
      outputs.push_back(
          std::filesystem::weakly_canonical(base::absolute_path(*path), in_no_folder));
    }
  }
  return outputs;
}

/// A build system that watched a folder holding our outputs would run us for ever. Ninja looks only
/// at the folder itself, Cargo at all below it.
base::Strings folders_to_watch(const Json& receipt, const std::vector<base::Path>& outputs,
                               bool deep) {
  auto folders = receipt.at("inputs").at("folders").strings();
  std::erase_if(folders, [&](const std::string& folder) {
    return std::any_of(outputs.begin(), outputs.end(), [&](const base::Path& output) {
      return deep ? (output / "").native().starts_with((base::Path(folder) / "").native())
                  : (base::is_folder(output) ? output : output.parent_path()) == folder;
    });
  });
  return folders;
}

void write_for_build_systems(const Arguments& arguments, const Json& receipt) {
  const auto stamp = arguments.value("--stamp");
  if (const auto path = arguments.value("--depfile")) {
    auto inputs = receipt.at("inputs").at("files").strings();
    base::append(inputs, folders_to_watch(receipt, outputs_of(arguments), false));
    const auto manifest =
        arguments.path("--output") / package::manifest_path(receipt.at("name").string());
    base::write_if_changed(*path, emit::depfile(stamp.value_or(manifest.string()), inputs,
                                                std::filesystem::current_path()));
  }
  if (stamp) {
    base::write_if_changed(*stamp, "");
    // Last, so that it is no older than anything that this build touched.
    if (::utimensat(AT_FDCWD, stamp->c_str(), nullptr, 0) != 0) {
      throw base::system_failure("touch", *stamp);
    }
  }
}

void explain(const Json& receipt, Console& console) {
  for (const auto& row : receipt.at("images").items()) {
    if (const auto* reason = row.find("reason")) {
      const auto* target = row.find("target");
      console.tell(fmt::format("{}{} {}: {}", row.at("module").string(),
                               target != nullptr ? ' ' + target->string() : "",
                               row.at("status").string(), reason->string()));
    }
  }
}

void summarise(const Arguments& arguments, const Json& receipt, Console& console) {
  std::map<std::string, std::size_t> counts;
  for (const auto& row : receipt.at("images").items()) {
    ++counts[row.at("remote").boolean() && row.at("status").string() == "cached"
                 ? "from the remote cache"
                 : row.at("status").string()];
  }
  base::Strings parts;
  for (const auto& [status, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, status));
  }
  const auto shard = arguments.value("--shard");
  console.tell(fmt::format("{} {} {}: {} ({:.1f} s)", receipt.at("name").string(),
                           receipt.at("version").string(),
                           shard ? "shard " + *shard : "in " + *arguments.value("--output"),
                           parts.empty() ? "no images" : base::join(parts, ", "),
                           receipt.at("timings_ms").at("total").number() / 1000));
}

void write_receipt(const Arguments& arguments, Json receipt, Console& console) {
  Json inputs = receipt.at("inputs");
  inputs.set("folders", folders_to_watch(receipt, outputs_of(arguments), true));
  const auto text = receipt.set("inputs", std::move(inputs)).dump();
  if (const auto path = arguments.value("--receipt")) {
    base::write_file(*path, text);
  }
  if (arguments.has("--json")) {
    console.print(text);
  }
}

compile::Result attempt(const Arguments& arguments, Console& console) {
  try {
    auto options = read_build_options(arguments);
    std::optional<base::TempFolder> throwaway;
    if (options.cache.empty()) {
      console.warning("nothing is cached, since HOME is not set (see --cache-dir)");
      options.cache = throwaway.emplace().path();
    }
    return compile::build(options, console);
  } catch (const base::Error& error) {
    return compile::never_started(error);
  }
}

int run_build(const Arguments& arguments, Console& console) {
  const auto result = attempt(arguments, console);
  if (arguments.has("--explain")) {
    explain(result.receipt, console);
  }
  try {
    if (arguments.has("--receipt") || arguments.has("--json")) {
      write_receipt(arguments, result.receipt, console);
    }
    if (!result.trace.empty()) {
      base::write_file(arguments.path("--trace"), result.trace);
    }
  } catch (const base::Error&) {
    if (!result.error) {
      throw;
    }
  }
  if (result.error) {
    throw base::Error(*result.error);
  }
  write_for_build_systems(arguments, result.receipt);
  summarise(arguments, result.receipt, console);
  return 0;
}

} // namespace

Command build_command() {
  return {.name = "build",
          .summary = "Compile a recipe into a package tree",
          .description = "Only what changed is compiled. A build that fails leaves the tree as it "
                         "was, and files in it that cupack did not write are never removed.",
          .options = build_options(),
          .run = run_build};
}

} // namespace cupack::cli
