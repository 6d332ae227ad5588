#include "compile/output/flat.hpp"

#include "base/format.hpp"
#include "emit/config_header.hpp"
#include "emit/embed.hpp"
#include "emit/launchers.hpp"
#include "package/layout.hpp"

#include <algorithm>

namespace cupack::compile {

void FlatFiles::add(const base::Path& name, std::string_view bytes, unsigned mode) {
  const base::Path& path = paths_.emplace_back(folder_ / name);
  if (base::is_folder(path)) {
    throw base::system_failure("write", path.native(), EISDIR);
  }
  if (!base::is_file(path) || base::read_file_if_present(path) != bytes) {
    changed_.emplace_back(path, base::WriteOptions{.mode = mode}).write(bytes);
  }
}

FlatFiles::FlatFiles(base::Path folder, const Source& source) : folder_(std::move(folder)) {
  const auto& manifest = source.manifest;
  const auto stem = base::c_identifier(manifest.name);
  add(stem + "_config.h", emit::config_header(manifest));
  add(stem + "_kernels.hpp", emit::launcher_header(manifest));
  const auto embed = emit::embed_source(source.tree, manifest, source.staged);
  add(embed.c_name, embed.c_text);
  add(embed.h_name, embed.h_text);
  for (const auto& [path, file] : manifest.files) {
    if (file.part == package::host_part) {
      add(base::Path(path).filename(), base::read_file(source.staged / path),
          file.executable ? 0777 : 0666);
    }
  }
  const auto present = base::list_folder(folder_);
  for (const auto& module : source.project.recipe.modules) {
    if (manifest.modules.contains(module.name)) {
      continue;
    }
    const auto library = "lib" + module.name;
    if (module.kind == package::ModuleKind::static_library) {
      // The build system was promised the file, so it gets an empty archive.
      add(library + ".a", "!<arch>\n");
    } else if (!module.kind || module.kind == package::ModuleKind::shared_library) {
      for (const auto& name : present) {
        if (name == library + ".so" || name.starts_with(library + ".so.") ||
            (!module.kind && name == library + ".a")) {
          outdated_.push_back(folder_ / name);
        }
      }
    }
  }
}

std::vector<base::Path> FlatFiles::commit() {
  for (auto& file : changed_) {
    file.commit();
  }
  for (const auto& path : outdated_) {
    std::filesystem::remove(paths_.emplace_back(path));
  }
  return paths_;
}

} // namespace cupack::compile
