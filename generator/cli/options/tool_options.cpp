#include "cli/options/tool_options.hpp"

#include "base/environment.hpp"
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

} // namespace cupack::cli
