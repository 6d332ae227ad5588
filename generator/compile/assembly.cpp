#include "compile/assembly.hpp"

#include "base/format.hpp"
#include "compile/budget.hpp"
#include "compile/host_module.hpp"
#include "compile/locked.hpp"
#include "compile/prebuilt.hpp"
#include "image/device_code.hpp"
#include "package/layout.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

using package::ModuleKind;

package::Image image_from(image::Entry entry) {
  return {.target = entry.target,
          .min_driver = entry.min_driver,
          .ptx_isa = entry.ptx_isa,
          .kernels = std::move(entry.kernels)};
}

const char* extension_of(std::string_view bytes) {
  const auto format = image::format_of(bytes);
  return format == image::Format::ptx ? "ptx" : format == image::Format::cubin ? "cubin" : "fatbin";
}

void check_kind(const recipe::Module& module, ModuleKind found) {
  if (module.kind && module.kind != found) {
    throw base::usage_error(fmt::format("its file is of kind {}, not {}", package::kind_name(found),
                                        package::kind_name(*module.kind)),
                            "leave out 'kind': it is read from the file");
  }
}

void join_hosts(std::optional<package::Host>& all, const package::Host& one) {
  if (all && all->arch != one.arch) {
    throw base::failure(
        fmt::format("the package has libraries for both {} and {}", all->arch, one.arch),
        "build one --variant for each architecture");
  }
  const auto version = [](const package::Host& host) {
    return std::pair(target::CudaVersion::parse(host.glibc.value_or("")), host.libc == "glibc");
  };
  if (!all || version(one) > version(*all)) {
    all = one;
  }
}

} // namespace

Assembly::Assembly(const Project& project, const Options& options, FileIndex& index,
                   base::Reporter& reporter)
    : project_(project), options_(options), index_(index), reporter_(reporter),
      lock_(planned_lock(project, options)) {
  if (!options.shard) {
    tree_.emplace(options.tree, project.recipe.package.name);
  }
  for (const auto& item : project.items) {
    if (item.skipped) {
      add_rows(item, {}, Status::skipped, *item.skipped, {});
    }
  }
}

void Assembly::add_file(const std::string& path, std::string_view part, std::string_view bytes,
                        bool executable) {
  if (tree_) {
    tree_->add(path, part, bytes, executable);
  }
}

Row Assembly::row_for(const Item& item, const Story& story) {
  const std::lock_guard lock(mutex_);
  entries_[item.name()].conditions.insert(story.conditions.begin(), story.conditions.end());
  const bool stopped_early = !story.compiled && !story.reason.empty();
  return {.module = item.name(),
          .status = story.compiled ? Status::built : Status::cached,
          .reason =
              stopped_early ? story.reason + ", but the code to compile is the same" : story.reason,
          .elapsed_ms = story.elapsed_ms,
          .inputs_hash = story.inputs_hash,
          .remote = story.remote};
}

void Assembly::add_rows(const Item& item, const target::Targets& targets, Status status,
                        const std::string& reason, const Story& story) {
  Row row = row_for(item, story);
  row.status = status;
  row.reason = reason;
  row.inputs_hash.reset();
  const std::lock_guard lock(mutex_);
  if (targets.empty()) {
    rows_.push_back(row);
  }
  for (const auto& target : targets) {
    rows_.emplace_back(row).target = target;
  }
}

void Assembly::keep_image(const Item& item, ModuleKind kind, package::Image image,
                          std::string_view bytes, Row row) {
  check_budget(item.module->budget, image, bytes.size());
  image.path = package::image_path(project_.recipe.package.name, image.target, item.name(),
                                   extension_of(bytes));
  add_file(image.path, image.target.name(), bytes);
  row.target = image.target;
  row.path = image.path;
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[item.name()];
  entry.files.push_back(image.path);
  entry.module.kind = kind;
  entry.module.images.push_back(std::move(image));
  rows_.push_back(std::move(row));
}

void Assembly::add_image(const Item& item, const target::Target& target, std::string_view bytes,
                         const std::optional<target::Target>& ptx_from, const Story& story) {
  auto entries = image::read_device_code(bytes);
  if (entries.empty()) {
    throw base::failure("the compiler's output holds no code that a GPU can load", "see the flags");
  }
  auto image = image_from(std::move(entries.front()));
  image.target = target;
  image.ptx_from = ptx_from;
  keep_image(item, *item.module->kind, std::move(image), bytes, row_for(item, story));
}

void Assembly::keep_library(const Item& item, std::string_view bytes, Row row) {
  const auto code = image::read_host_code(bytes);
  const bool shared = code.format == image::HostFormat::shared_library;
  const auto kind = shared ? ModuleKind::shared_library : ModuleKind::static_library;
  check_kind(*item.module, kind);
  const auto file = fmt::format("lib{}.{}", item.name(), shared ? "so" : "a");
  base::Strings files{fmt::format("{}/{}", options_.libdir, file)};
  auto library = describe_library(*item.module, code, files.front());
  // A program will ask for a prebuilt library by its soname, and a package holds no links.
  if (code.soname && *code.soname != file && package::is_valid_version(*code.soname)) {
    files.push_back(fmt::format("{}/{}", options_.libdir, *code.soname));
  }
  for (const auto& path : files) {
    add_file(path, package::host_part, bytes, shared);
  }
  row.path = library.path;
  const std::lock_guard lock(mutex_);
  const auto& targets = item.module->prebuilt ? library.targets : item.targets;
  if (targets.empty()) {
    rows_.push_back(row);
  }
  for (const auto& target : targets) {
    rows_.emplace_back(row).target = target;
  }
  Entry& entry = entries_[item.name()];
  entry.files = std::move(files);
  entry.module = {.kind = kind, .library = std::move(library)};
  // nvcc runs only where glibc does.
  const bool glibc = code.glibc || !item.module->prebuilt;
  entry.host = {code.arch, glibc ? "glibc" : "unknown", code.glibc, options_.libdir};
}

void Assembly::add_library(const Item& item, std::string_view bytes, const Story& story) {
  keep_library(item, bytes, row_for(item, story));
}

void Assembly::add_prebuilt_images(const Item& item, std::string_view bytes, const Row& row) {
  const auto& module = *item.module;
  if (!module.exports.empty() || !module.links.empty()) {
    throw base::usage_error("it is device code, which has no 'exports' or 'links'", "remove them");
  }
  target::Targets seen;
  for (auto& entry : image::read_device_code(bytes)) {
    auto kind =
        image::format_of(bytes) == image::Format::ptx ? ModuleKind::ptx : ModuleKind::fatbin;
    // PTX that needs nothing from outside may be meant for either use.
    if (entry.relocatable || (entry.target.is_ptx() && module.kind == ModuleKind::relocatable)) {
      kind = ModuleKind::relocatable;
    }
    check_kind(module, kind);
    if (module.only.apply({entry.target}).contains(entry.target) &&
        seen.insert(entry.target).second) {
      if (seen.size() > 1 && entries_.at(item.name()).module.kind == ModuleKind::relocatable) {
        kind = ModuleKind::relocatable;
      }
      keep_image(item, kind, image_from(std::move(entry)), bytes, row);
    }
  }
  if (seen.empty()) {
    throw base::failure("its file holds no machine code or PTX that 'only' lets through");
  }
}

void Assembly::add_prebuilt(const Item& item) {
  const auto file = read_prebuilt(*item.module, project_.recipe.root, index_, reporter_);
  if (!file) {
    throw CompileError(missing_prebuilt(*item.module));
  }
  watched_.files.insert(file->path.string());
  lock_.files[file->name] = file->digest;
  const Row row{.module = item.name(), .status = Status::prebuilt, .inputs_hash = file->digest};
  const auto host = image::host_format_of(file->bytes);
  if (host && host != image::HostFormat::object) {
    keep_library(item, file->bytes, row);
  } else if (image::format_of(file->bytes)) {
    add_prebuilt_images(item, file->bytes, row);
  } else {
    const bool pointer = file->bytes.starts_with("version https://git-lfs");
    throw base::failure(fmt::format("{} is not a fatbin, cubin, PTX, .a or .so file",
                                    base::quote(file->path.string())),
                        pointer ? "it is a Git LFS pointer; run 'git lfs pull'" : "check the file");
  }
}

void Assembly::add_copies() {
  const auto& recipe = project_.recipe;
  const auto copy = [&](const auto& copies, const std::string& folder, std::string_view part) {
    for (const auto& [source, destination] : copies) {
      const auto& path = index_.at((recipe.root / source).string()).path();
      const auto bytes = base::read_file(path);
      add_file(fmt::format("{}/{}", folder, destination), part, bytes);
      watched_.files.insert(path);
      lock_.files[source] = Sha256::of(bytes);
    }
  };
  copy(recipe.headers, package::include_folder(recipe.package.name), package::dev_part);
  copy(recipe.licenses, package::licenses_folder(recipe.package.name), package::common_part);
  for (const auto& item : project_.items) {
    if (item.skipped || !item.module->prebuilt) {
      continue;
    }
    try {
      add_prebuilt(item);
    } catch (const base::Error& error) {
      add_rows(item, {}, Status::failed, error.message(), {});
      if (dynamic_cast<const CompileError*>(&error) == nullptr ||
          !Project::may_drop(item, options_)) {
        throw error.within("cannot use " + base::quote(item.name()));
      }
      drop(item, error);
    }
  }
}

void Assembly::drop(const Item& item, const base::Error& why) {
  const std::lock_guard lock(mutex_);
  if (dropped_.emplace(&item, why.message()).second) {
    reporter_.warning(fmt::format("leaving out the optional {}: {}{}", base::quote(item.name()),
                                  why.message(), why.hint().empty() ? "" : "; " + why.hint()));
  }
}

bool Assembly::is_dropped(const Item& item) {
  const std::lock_guard lock(mutex_);
  return dropped_.contains(&item);
}

bool Assembly::dropped_a_compiled_module() const {
  return std::any_of(dropped_.begin(), dropped_.end(),
                     [](const auto& entry) { return entry.first->is_compiled(); });
}

std::vector<Row> Assembly::take_rows() {
  for (const auto& dropped : dropped_) {
    for (auto& row : rows_) {
      if (row.module == dropped.first->name() && row.status != Status::failed) {
        row = {row.module, row.target, {}, Status::skipped, "it failed for another target"};
      }
    }
  }
  std::sort(rows_.begin(), rows_.end(), [](const Row& a, const Row& b) {
    return std::tie(a.module, a.target) < std::tie(b.module, b.target);
  });
  return std::move(rows_);
}

void Assembly::add_inputs(StepCache& cache) {
  const auto& paths = *project_.paths;
  std::map<Sha256, bool> in_package;
  for (const auto& item : project_.items) {
    for (const auto& digest : entries_[item.name()].conditions) {
      in_package[digest] |= !dropped_.contains(&item);
    }
  }
  std::set<base::Path> searched;
  for (const auto& [digest, used] : in_package) {
    const auto& conditions = cache.conditions(digest);
    for (const auto& [name, content] : conditions.read) {
      watched_.files.insert(paths.path_of(name));
      if (used) {
        lock_.files[lock_name(name)] = content;
      }
    }
    for (const auto& name : conditions.present) {
      watched_.files.insert(paths.path_of(name));
    }
    for (const auto& name : conditions.absent) {
      if (!PathMap::is_shared(name)) {
        searched.insert(base::Path(paths.path_of(name)).parent_path());
      }
    }
  }
  // A header that is not there can be watched only through the nearest folder that is.
  for (auto folder : searched) {
    while (!base::is_folder(folder)) {
      folder = folder.parent_path();
    }
    watched_.folders.insert(std::filesystem::canonical(folder).string());
  }
}

Watched Assembly::watched() const {
  Watched all{.folders = watched_.folders};
  std::vector<base::Path> files(watched_.files.begin(), watched_.files.end());
  for (const auto& entry : project_.recipe.files_read) {
    files.push_back(entry.first);
  }
  for (const auto& item : project_.items) {
    files.insert(files.end(), item.flags.option_files.begin(), item.flags.option_files.end());
    for (const auto& source : item.skipped ? base::Strings() : item.module->sources) {
      files.push_back(project_.recipe.root / source);
    }
  }
  if (project_.toolchain) {
    const auto tools = project_.toolchain->files();
    files.insert(files.end(), tools.begin(), tools.end());
  }
  for (const auto& file : files) {
    // Ninja drops "x/.." by spelling, which is wrong where x is a link.
    std::error_code missing;
    const auto plain =
        base::contains(file.native(), "/../")
            ? std::filesystem::canonical(file.parent_path(), missing) / file.filename()
            : file.lexically_normal();
    if (!missing && base::is_file(plain)) {
      all.files.insert(plain.string());
    }
  }
  for (const auto& folder : project_.recipe.folders_listed) {
    all.folders.insert(folder.string());
  }
  return all;
}

package::Manifest Assembly::finish() {
  package::Manifest manifest = project_.recipe.package;
  manifest.variant = options_.variant;
  manifest.features = project_.features;
  for (const auto& item : project_.items) {
    Entry& entry = entries_[item.name()];
    if (item.skipped || dropped_.contains(&item)) {
      manifest.absent_modules.insert(item.name());
      for (const auto& path : entry.files) {
        tree_->drop(path);
      }
      continue;
    }
    auto& images = entry.module.images;
    std::sort(images.begin(), images.end(),
              [](const package::Image& a, const package::Image& b) { return a.target < b.target; });
    manifest.modules[item.name()] = std::move(entry.module);
    if (entry.host) {
      join_hosts(manifest.host, *entry.host);
    }
  }
  if (lock_.toolchain) {
    manifest.toolkit = lock_.toolchain->cuda;
  }
  return tree_->commit(std::move(manifest), lock_);
}

} // namespace cupack::compile
