#include "compile/assembly.hpp"

#include "base/format.hpp"
#include "compile/budget.hpp"
#include "compile/host_module.hpp"
#include "compile/locked.hpp"
#include "compile/prebuilt.hpp"
#include "image_info/device_code.hpp"
#include "package/layout.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

using package::ModuleKind;

package::Image image_from(image_info::Entry entry) {
  return {.target = entry.target,
          .min_driver = entry.min_driver,
          .ptx_isa = entry.ptx_isa,
          .kernels = std::move(entry.kernels)};
}

const char* extension_of(std::string_view bytes) {
  const auto format = image::format_of(bytes);
  return format == image::Format::ptx ? "ptx" : format == image::Format::cubin ? "cubin" : "fatbin";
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
      lock_(planned_lock(project, options)), watched_(project) {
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
  auto entries = image_info::read_device_code(bytes);
  if (entries.empty()) {
    throw base::failure("the compiler's output holds no code that a GPU can load", "see the flags");
  }
  auto image = image_from(std::move(entries.front()));
  image.target = target;
  image.ptx_from = ptx_from;
  keep_image(item, *item.module->kind, std::move(image), bytes, row_for(item, story));
}

void Assembly::keep_library(const Item& item, std::string_view bytes, Row row) {
  const auto code = image_info::read_host_code(bytes);
  const bool shared = code.format == image_info::HostFormat::shared_library;
  const auto kind = shared ? ModuleKind::shared_library : ModuleKind::static_library;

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

void Assembly::add_prebuilt(const Item& item) {
  const auto file = read_prebuilt(*item.module, project_.recipe.root, index_, reporter_);
  if (!file) {
    throw CompileError(missing_prebuilt(*item.module));
  }
  watched_.add_file(file->path);
  lock_.files[file->name] = file->digest;
  const Row row{.module = item.name(), .status = Status::prebuilt, .inputs_hash = file->digest};
  auto contents = classify_prebuilt(*item.module, *file);
  if (package::is_host_kind(contents.kind)) {
    keep_library(item, file->bytes, row);
  }
  for (auto& entry : contents.entries) {
    keep_image(item, contents.kind, image_from(std::move(entry)), file->bytes, row);
  }
}

void Assembly::add_copies() {
  const auto& recipe = project_.recipe;
  const auto copy = [&](const auto& copies, const std::string& folder, std::string_view part) {
    for (const auto& [source, destination] : copies) {
      const auto& path = index_.at((recipe.root / source).string()).path();
      const auto bytes = base::read_file(path);
      add_file(fmt::format("{}/{}", folder, destination), part, bytes);
      watched_.add_file(path);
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
  if (dropped_.insert(&item).second) {
    watched_.add_failed(item, index_);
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
                     [](const Item* item) { return item->is_compiled(); });
}

std::vector<Row> Assembly::take_rows() {
  for (const auto* item : dropped_) {
    for (auto& row : rows_) {
      if (row.module == item->name() && row.status != Status::failed) {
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
  std::map<Sha256, bool> in_package;
  for (const auto& item : project_.items) {
    for (const auto& digest : entries_[item.name()].conditions) {
      in_package[digest] |= !dropped_.contains(&item);
    }
  }
  for (const auto& [digest, used] : in_package) {
    const auto& conditions = cache.conditions(digest);
    watched_.add(conditions);
    if (used) {
      for (const auto& [name, content] : conditions.read) {
        lock_.files[lock_name(name)] = content;
      }
    }
  }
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
