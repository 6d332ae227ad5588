#include "compile/config/unused_flags.hpp"

#include "base/format.hpp"
#include "toolchain/flag_uses.hpp"

namespace cupack::compile {
namespace {

/// The linker's flags that no module which is linked has. [build]'s flags go to every module, so
/// one that uses them is enough.
base::Strings link_flags_without_a_link(const std::vector<ConfiguredModule>& modules) {
  base::Strings unused;
  base::Strings used;
  for (const auto& module : modules) {
    const auto& recipe = *module.recipe;
    const bool links_device_code =
        recipe.rdc || (recipe.kind == package::ModuleKind::fatbin && recipe.sources.size() > 1);
    for (const auto& flag : toolchain::link_flags(module.flags).only_for_linking) {
      const bool nvlink_reads_it =
          flag.starts_with("-l") || flag.starts_with("-L") || flag.starts_with("--library");
      if (recipe.kind == package::ModuleKind::shared_library ||
          (links_device_code && nvlink_reads_it)) {
        used.push_back(flag);
      } else if (module.is_compiled() && !base::contains(unused, flag)) {
        unused.push_back(flag);
      }
    }
  }
  std::erase_if(unused, [&](const std::string& flag) { return base::contains(used, flag); });
  return unused;
}

} // namespace

void warn_of_unused_flags(const std::vector<ConfiguredModule>& modules,
                          const toolchain::Toolchain& toolchain, base::Reporter& reporter) {
  std::set<std::string> sentences;
  const auto add = [&](const base::Strings& more) { sentences.insert(more.begin(), more.end()); };
  add(toolchain::unused_cmake_settings(toolchain.nvcc, toolchain.host_compiler,
                                       toolchain.host_compiler_given));
  for (const auto& module : modules) {
    add(module.is_compiled() ? toolchain::ignored_flags(module.flags) : base::Strings());
  }
  if (const auto unused = link_flags_without_a_link(modules); !unused.empty()) {
    add({fmt::format("{} has no effect, since only a shared module is linked: name the libraries "
                     "that a static module needs in its 'links'",
                     base::quote(base::join(unused, " ")))});
  }
  for (const auto& sentence : sentences) {
    reporter.warning(sentence);
  }
}

} // namespace cupack::compile
