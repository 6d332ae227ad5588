#include "cli/options/tool_options.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "cache/store.hpp"

namespace cupack::cli {

Option nvcc_option() {
  return {"--nvcc", "PATH", "The CUDA compiler, or its toolkit's folder [CUPACK_NVCC]",
          Takes::path};
}

Option ccbin_option() { return {"--ccbin", "PATH", "The host compiler [NVCC_CCBIN]", Takes::path}; }

Option cache_dir_option() {
  return {.name = "--cache-dir",
          .value = "DIR",
          .help = "The local cache; by default ~/.cache/cupack",
          .takes = Takes::folder,
          .variable = "CUPACK_CACHE_DIR"};
}

std::optional<base::Path> cache_folder(const Arguments& arguments) {
  const auto given = arguments.value("--cache-dir");
  return given ? base::absolute_path(*given) : base::user_cache_folder();
}

base::Memo machine_memo(const Arguments& arguments) {
  const auto cache = cache_folder(arguments);
  return base::Memo(cache ? *cache / cache::memo_folder : base::Path());
}

Option offline_option(const std::string& help) {
  return {.name = "--offline", .help = help + " [CUPACK_OFFLINE=1]"};
}

bool is_offline(const Arguments& arguments) {
  return arguments.has("--offline") || is_switched_on("CUPACK_OFFLINE");
}

bool is_switched_on(const std::string& variable) {
  const auto value = base::variable(variable).value_or("0");
  if (value != "0" && value != "1") {
    throw base::usage_error(variable + " cannot be " + base::quote(value), "set it to 1 or 0");
  }
  return value == "1";
}

} // namespace cupack::cli
