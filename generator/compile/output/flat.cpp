#include "compile/output/flat.hpp"

#include "base/format.hpp"
#include "compile/output/single_object.hpp"
#include "emit/config_header.hpp"
#include "emit/embed.hpp"
#include "emit/image_arrays.hpp"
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

void FlatFiles::add_arrays(const Source& source) {
  std::vector<emit::ImageArray> arrays;
  for (const auto& module : source.project.recipe.modules) {
    if (!module.symbol) {
      continue;
    }
    const auto built = source.manifest.modules.find(module.name);
    const bool present = built != source.manifest.modules.end();
    const bool is_text = (present ? built->second.kind : module.kind) == package::ModuleKind::ptx;
    arrays.push_back(
        {*module.symbol, present ? emit::whole_module(built->second, source.staged) : "", is_text});
    add(module.name + (is_text ? ".ptx" : ".fatbin"), arrays.back().bytes);
  }
  const auto stem = base::c_identifier(source.manifest.name) + "_images";
  if (!arrays.empty()) {
    add(stem + ".c", emit::arrays_source(stem, arrays));
    add(stem + ".h", emit::arrays_header(stem, arrays));
    return;
  }
  for (const auto& path : {folder_ / (stem + ".c"), folder_ / (stem + ".h")}) {
    if (base::is_file(path) && base::read_file(path).starts_with(emit::arrays_banner)) {
      outdated_.push_back(path);
    }
  }
}

void FlatFiles::add_static_library(const std::string& module, std::string_view archive,
                                   const Project& project) {
  add(fmt::format("lib{}.a", module), archive);
  add(module + ".o", link_single_object(archive, project.toolchain()));
}

void FlatFiles::add_libraries(const Source& source) {
  const auto& manifest = source.manifest;
  for (const auto& [path, file] : manifest.files) {
    if (file.part == package::host_part && file.executable) {
      add(base::Path(path).filename(), base::read_file(source.staged / path), 0777);
    }
  }
  for (const auto& module : source.project.recipe.modules) {
    const auto built = manifest.modules.find(module.name);
    if (built == manifest.modules.end()) {
      if (module.kind == package::ModuleKind::static_library) {
        // The build system was promised the files, so it gets empty ones.
        add_static_library(module.name, "!<arch>\n", source.project);
      }
    } else if (built->second.kind == package::ModuleKind::static_library) {
      add_static_library(module.name, base::read_file(source.staged / built->second.library->path),
                         source.project);
    } else if (module.soversion) {
      // Not the tree's linker script: a build system links again only when this file changes.
      add(package::shared_library_name(module.name),
          base::read_file(source.staged / built->second.library->path), 0777);
    }
  }
}

void FlatFiles::find_outdated_libraries(const Source& source) {
  const auto present = base::list_folder(folder_);
  for (const auto& module : source.project.recipe.modules) {
    if (source.manifest.modules.contains(module.name) ||
        (module.kind && module.kind != package::ModuleKind::shared_library)) {
      continue;
    }
    const auto library = "lib" + module.name;
    for (const auto& name : present) {
      if (name == library + ".so" || name.starts_with(library + ".so.") ||
          (!module.kind && (name == library + ".a" || name == module.name + ".o"))) {
        outdated_.push_back(folder_ / name);
      }
    }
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
  add_arrays(source);
  add_libraries(source);
  find_outdated_libraries(source);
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
