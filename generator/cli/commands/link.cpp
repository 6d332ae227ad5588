#include "base/format.hpp"
#include "cli/commands/commands.hpp"
#include "cli/console.hpp"
#include "cli/options/tool_options.hpp"
#include "compile/modules/offline_link.hpp"
#include "target/grammar.hpp"

namespace cupack::cli {
namespace {

int run_link(const Arguments& arguments, Console& console) {
  const auto word = *arguments.value("--target");
  const auto targets = target::parse_targets(word);
  if (targets.size() != 1 || targets.begin()->is_ptx()) {
    throw base::usage_error(fmt::format("{} is not one machine-code target", base::quote(word)),
                            "a cubin is for one GPU, as in --target 90");
  }
  const auto nvcc = toolchain::find_nvcc(arguments.value("--nvcc"));
  if (!nvcc) {
    throw toolchain::no_nvcc();
  }
  const auto toolchain =
      toolchain::identify(*nvcc, arguments.value("--ccbin"), machine_memo(arguments));
  const auto& inputs = arguments.values("INPUT");
  const auto linked =
      compile::link_offline({inputs.begin(), inputs.end()}, *targets.begin(), toolchain);
  const auto output = arguments.path("--output");
  base::write_file(output, linked.cubin);
  if (arguments.has("--json")) {
    console.print_json(base::Json::object({{"path", output.string()},
                                           {"target", targets.begin()->name()},
                                           {"size", linked.cubin.size()},
                                           {"elapsed_ms", linked.elapsed_ms},
                                           {"log", linked.log}}));
  } else {
    console.tell(fmt::format("{}linked {} for {} in {:.0f} ms", linked.log, output.string(),
                             targets.begin()->name(), linked.elapsed_ms));
  }
  return 0;
}

} // namespace

Command link_command() {
  return {
      .name = "link",
      .summary = "Link PTX, cubins and fatbins into one cubin",
      .description = "It uses the toolkit and needs no GPU. Machine code must be relocatable. "
                     "An input that is given twice is linked once.",
      .options = {{"INPUT", "", "A PTX, cubin or fatbin file", Takes::file, 0, true, true},
                  {"--target", "TARGET", "The GPU to link for, such as 90", Takes::text, 0, true},
                  {"--output", "FILE", "The cubin to write", Takes::file, 'o', true},
                  nvcc_option(),
                  ccbin_option(),
                  cache_dir_option(),
                  json_option()},
      .run = run_link};
}

} // namespace cupack::cli
