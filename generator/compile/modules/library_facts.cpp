#include "compile/modules/library_facts.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "toolchain/flag_uses.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

bool any_starts_with(const base::Strings& symbols, const base::Strings& prefixes) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const std::string& prefix) {
    const auto next = std::lower_bound(symbols.begin(), symbols.end(), prefix);
    return next != symbols.end() && next->starts_with(prefix);
  });
}

base::Error missing_export(const std::string& name, const base::Strings& defined) {
  const auto mangled = fmt::format("{}{}", name.size(), name);
  const bool is_cpp = std::any_of(defined.begin(), defined.end(), [&](const std::string& symbol) {
    return symbol.starts_with("_Z") && base::contains(symbol, mangled);
  });
  auto hint =
      is_cpp ? "it has a C++ name; declare it extern \"C\"" : base::did_you_mean(name, defined);
  return base::failure(fmt::format("it does not define the export {}", base::quote(name)),
                       hint.empty() ? "define it, or take it out of 'exports'" : hint);
}

} // namespace

base::Strings links_for(const ConfiguredModule& module, const base::Strings& undefined) {
  const auto flags = toolchain::link_flags(module.flags);
  auto links = module.recipe->links;
  const auto add = [&](const std::string& name) {
    std::erase(links, name);
    links.push_back(name);
  };
  if (module.recipe->rdc && flags.cudadevrt != "none") {
    add("cudadevrt");
  }
  const bool needs_runtime = any_starts_with(undefined, {"__cuda", "cudaLaunch"});
  if (base::contains(links, "cudart_static") || flags.cudart == "static") {
    for (const auto* name : {"cudart_static", "rt", "pthread", "dl"}) {
      add(name);
    }
  } else if (needs_runtime && flags.cudart != "none") {
    add("cudart");
  }
  if (base::contains(links, "cudart_static") ||
      any_starts_with(undefined, {"_Z", "__cxa_guard", "__cxa_throw", "__gxx_"})) {
    add("stdc++");
  }
  return links;
}

package::Library describe_library(const ConfiguredModule& module, const image_info::HostCode& code,
                                  std::string path) {
  auto defined = code.strong_symbols;
  base::append(defined, code.weak_symbols);
  for (const auto& name : module.recipe->exports) {
    if (!base::contains(defined, name)) {
      throw missing_export(name, defined);
    }
  }
  auto links = links_for(module, code.undefined_symbols);
  if (code.format == image_info::HostFormat::shared_library) {
    // These are inside it already.
    std::erase_if(links, [](const std::string& name) {
      return name.ends_with("_static") || name == "cudadevrt";
    });
  }
  return {std::move(path), code.targets, module.recipe->exports, code.strong_symbols,
          std::move(links)};
}

} // namespace cupack::compile
