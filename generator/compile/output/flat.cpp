#include "compile/output/flat.hpp"

#include "base/format.hpp"
#include "emit/config_header.hpp"
#include "emit/embed.hpp"
#include "emit/launchers.hpp"
#include "package/layout.hpp"

namespace cupack::compile {

std::vector<base::Path> write_flat(const base::Path& folder, const base::Path& tree,
                                   const package::Manifest& manifest, const Project& project) {
  std::vector<base::Path> paths;
  const auto write = [&](const base::Path& name, std::string_view bytes, unsigned mode = 0666) {
    base::write_if_changed(paths.emplace_back(folder / name), bytes, {.mode = mode});
  };
  const auto stem = base::c_identifier(manifest.name);
  write(stem + "_config.h", emit::config_header(manifest));
  write(stem + "_kernels.hpp", emit::launcher_header(manifest));
  const auto embed = emit::embed_source(tree, manifest);
  write(embed.c_name, embed.c_text);
  write(embed.h_name, embed.h_text);
  for (const auto& [path, file] : manifest.files) {
    if (file.part == package::host_part) {
      write(base::Path(path).filename(), base::read_file(tree / path),
            file.executable ? 0777 : 0666);
    }
  }
  // The build system was promised the file, so an absent static module leaves an empty archive.
  for (const auto& module : project.recipe.modules) {
    if (module.kind == package::ModuleKind::static_library &&
        !manifest.modules.contains(module.name)) {
      write(fmt::format("lib{}.a", module.name), "!<arch>\n");
    }
  }
  return paths;
}

} // namespace cupack::compile
