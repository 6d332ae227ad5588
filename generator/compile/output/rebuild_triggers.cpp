#include "compile/output/rebuild_triggers.hpp"

namespace cupack::compile {
namespace {

class TriggerList {
public:
  TriggerList(const Project& project, FileIndex& index) : project_(project), index_(index) {}

  /// The recipe, its sources and the tools.
  void add_project() {
    const auto& recipe = project_.recipe;
    folders_.insert(recipe.folders_listed.begin(), recipe.folders_listed.end());
    for (const auto& entry : recipe.files_read) {
      add_file(entry.first);
    }
    for (const auto& module : project_.modules) {
      files_.insert(module.flags.option_files.begin(), module.flags.option_files.end());
      for (const auto& source : module.skipped ? base::Strings() : module.recipe->sources) {
        add_file(recipe.root / source);
      }
    }
    if (const auto* toolchain = project_.toolchain()) {
      const auto tools = toolchain->files();
      files_.insert(tools.begin(), tools.end());
    }
  }

  void add_file(const base::Path& path) { files_.insert(path.string()); }

  void add_reads(const ObservedReads& reads) {
    const auto& paths = *project_.paths;
    for (const auto& entry : reads.read) {
      files_.insert(paths.to_local(entry.first));
    }
    for (const auto& path : reads.present) {
      files_.insert(paths.to_local(path));
    }
    for (const auto& path : reads.absent) {
      if (!path.is_installed()) {
        const auto local = paths.to_local(path);
        folders_.insert(local.substr(0, local.rfind('/') + 1));
      }
    }
  }

  /// A module that could not be made has no list of what it read.
  void add_left_out(const ConfiguredModule& module) {
    const auto& root = project_.recipe.root;
    std::set<base::Path> seen;
    for (const auto& source : module.recipe->sources) {
      add_includes(root / source, module, seen);
    }
    if (const auto& prebuilt = module.recipe->prebuilt; prebuilt && prebuilt->path) {
      folders_.insert((root / *prebuilt->path).parent_path().string());
    }
  }

  base::Strings files() const {
    std::set<std::string> plain;
    for (const base::Path file : files_) {
      if (!base::is_file(file)) {
        continue;
      }
      // Ninja shortens "x/../y" to "y" without looking at the disk, which is wrong where x is a
      // link.
      plain.insert(base::contains(file.native(), "/../")
                       ? std::filesystem::canonical(file.parent_path()) / file.filename()
                       : file.lexically_normal());
    }
    return {plain.begin(), plain.end()};
  }

  base::Strings folders() const {
    std::set<std::string> there;
    for (base::Path folder : folders_) {
      // What is not there can be watched only through the nearest folder that is.
      while (!base::is_folder(folder)) {
        folder = folder.parent_path();
      }
      there.insert(std::filesystem::canonical(folder));
    }
    return {there.begin(), there.end()};
  }

private:
  void add_includes(const base::Path& file, const ConfiguredModule& module,
                    std::set<base::Path>& seen) {
    if (!base::is_file(file)) {
      folders_.insert(file.parent_path().string());
    } else if (seen.insert(std::filesystem::canonical(file)).second) {
      add_file(file);
      for (const auto& lookup : index_.at(file.string()).scan().lookups) {
        add_includes(file.parent_path() / lookup.name, module, seen);
        for (const auto& folder : module.flags.includes) {
          add_includes(project_.recipe.root / folder / lookup.name, module, seen);
        }
      }
    }
  }

  const Project& project_;
  FileIndex& index_;
  std::set<std::string> files_;
  std::set<std::string> folders_;
};

} // namespace

RebuildTriggers find_rebuild_triggers(const Project& project, const ModuleResults& results,
                                      const std::vector<CopiedFile>& copies, FileIndex& files) {
  TriggerList list(project, files);
  list.add_project();
  for (const auto& copy : copies) {
    list.add_file(copy.path);
  }
  std::set<base::Sha256> seen;
  for (const auto& job : results.jobs) {
    if (job.prebuilt) {
      list.add_file(job.prebuilt->path);
    }
    for (const auto& [digest, reads] : job.record.reads) {
      if (seen.insert(digest).second) {
        list.add_reads(*reads);
      }
    }
  }
  for (const auto* module : results.left_out) {
    list.add_left_out(*module);
  }
  return {list.files(), list.folders()};
}

} // namespace cupack::compile
