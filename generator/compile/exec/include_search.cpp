// A depfile lists the headers that were found, but a new header earlier on the search path, or one
// that __has_include missed, changes the result too. So every file that was read is scanned for the
// names that it may look up, and each search is walked again here, noting the places that were
// empty.

#include "compile/exec/include_search.hpp"

#include "base/format.hpp"

#include <unordered_set>

namespace cupack::compile {
namespace {

using File = FileIndex::File;

std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

class Discoverer {
public:
  Discoverer(const ToolReport& report, FileIndex& index)
      : report_(report), index_(index), paths_(index.paths()) {}

  FileAccesses run() {
    for (const auto& path : report_.read) {
      note_read(index_.at(absolute(path)));
    }
    if (report_.search) {
      walk_searches(*report_.search);
    }
    for (const auto& path : report_.assembled) {
      // The assembler also lists the source's bare name, as if it had read that.
      if (auto& file = index_.at(absolute(path)); file.stamp().is_file()) {
        note_read(file);
      }
    }
    return std::move(result_);
  }

private:
  std::string absolute(const std::string& path) const {
    return path.starts_with('/') ? path : paths_.to_local(paths_.to_portable(path));
  }

  void note_read(File& file) {
    const auto path = paths_.to_portable(file.path());
    if (result_.read.insert(path).second) {
      read_.emplace_back(&file, path.is_installed());
      inodes_.insert(file.stamp().inode);
    }
  }

  /// By inode, since the compiler may spell a path another way.
  bool was_read(const File& file) const { return inodes_.contains(file.stamp().inode); }

  /// GCC leaves out of its list a "#pragma once" file that equals one it has read.
  bool is_twin_of_one_read(File& file) const {
    for (const auto& entry : read_) {
      if (entry.first->stamp().size == file.stamp().size &&
          entry.first->digest() == file.digest()) {
        return true;
      }
    }
    return false;
  }

  /// GCC lists neither a precompiled header that it used nor the header that it stands for.
  void note_precompiled(File& header) {
    if (File& precompiled = index_.at(header.path() + ".gch"); precompiled.stamp().is_file()) {
      note_read(precompiled);
      note_read(header);
    }
  }

  std::vector<std::string_view> places_for(const Lookup& lookup, std::string_view beside) const {
    if (lookup.name.starts_with('/')) {
      return {""};
    }
    std::vector<std::string_view> places;
    if (lookup.quoted && lookup.kind != Lookup::Kind::include_next) {
      places.push_back(beside);
    }
    places.insert(places.end(), folders_.begin() + (lookup.quoted ? 0 : quoted_only_),
                  folders_.end());
    return places;
  }

  void walk(const Lookup& lookup, std::string_view beside, bool shared) {
    const auto kind = static_cast<int>(lookup.kind) * 2 + (shared ? 1 : 0);
    if (!walked_.insert(fmt::format("{}{}\n{}", kind, lookup.quoted ? beside : "", lookup.name))
             .second) {
      return;
    }
    std::vector<const File*> empty_places;
    const auto keep_empty_places = [&] {
      for (const auto* place : std::exchange(empty_places, {})) {
        result_.absent.insert(paths_.to_portable(place->path()));
      }
    };
    for (const auto folder : places_for(lookup, beside)) {
      File& file =
          index_.at(std::string(folder).append(folder.empty() ? "" : "/").append(lookup.name));
      if (!file.stamp().is_file()) {
        empty_places.push_back(&file);
        continue;
      }
      if (!was_read(file)) {
        result_.passed_over.insert(paths_.to_portable(file.path()));
        if (lookup.kind == Lookup::Kind::test) {
          result_.present.insert(paths_.to_portable(file.path()));
        } else if (!shared && is_twin_of_one_read(file)) {
          note_read(file);
        } else if (!shared) {
          note_precompiled(file);
        }
      }
      // An include that leads to a file that was not read lies in a branch that was not taken.
      if (was_read(file)) {
        reached_.insert(file.stamp().inode);
        keep_empty_places();
      }
      if (lookup.kind == Lookup::Kind::include) {
        return;
      }
    }
    if (lookup.kind == Lookup::Kind::test) {
      keep_empty_places();
    }
  }

  /// The command line, as the directives that it stands for.
  Scan scan_arguments() const {
    std::string text;
    const auto& arguments = report_.arguments;
    for (std::size_t i = 0; i + 1 < arguments.size(); ++i) {
      if (arguments[i] == "-include") {
        text += fmt::format("#include \"{}\"\n", arguments[i + 1]);
      } else if (arguments[i] == "-D") {
        text += fmt::format("#define {}\n", base::replace_all(arguments[i + 1], "=", " "));
      }
    }
    return scan_source(text);
  }

  /// A file that was included through a macro was found under one of the names that it has from
  /// the search path.
  void walk_unnamed(const std::set<std::string_view>& includers, bool all) {
    for (const auto& [file, shared] : std::vector(read_)) {
      if (!all && reached_.contains(file->stamp().inode)) {
        continue;
      }
      for (const auto& folder : folders_) {
        if (file->path().starts_with(folder + '/')) {
          for (const auto beside : includers) {
            walk({file->path().substr(folder.size() + 1), true}, beside, shared && !all);
          }
        }
      }
    }
  }

  void walk_searches(const SearchPath& search) {
    quoted_only_ = static_cast<std::ptrdiff_t>(search.quoted.size());
    for (const auto* list : {&search.quoted, &search.missing, &search.angled}) {
      for (const auto& folder : *list) {
        folders_.push_back(absolute(folder));
      }
    }
    struct Scanned {
      const Scan* scan;
      std::string_view folder;
      bool shared;
    };
    const Scan arguments = scan_arguments();
    std::vector<Scanned> scans{{&arguments, paths_.root(), false}};
    for (const auto& [file, shared] : read_) {
      scans.push_back({&file->scan(), folder_of(file->path()), shared});
    }
    std::set<std::string_view> includers{paths_.root()};
    std::set<std::string_view> testers;
    bool own_includes_by_macro = false;
    for (const auto& [scan, folder, shared] : scans) {
      for (const auto& lookup : scan->lookups) {
        walk(lookup, folder, shared);
      }
      if (scan->includes_by_macro) {
        includers.insert(folder);
        own_includes_by_macro = own_includes_by_macro || !shared;
      }
      if (!shared && scan->tests_by_macro) {
        testers.insert(folder);
      }
      result_.uses_file_time = result_.uses_file_time || (!shared && scan->uses_file_time);
      result_.uses_epoch = result_.uses_epoch || (!shared && scan->uses_epoch);
    }
    for (const auto folder : testers) {
      for (const auto& scanned : scans) {
        for (const auto& name : scanned.scan->macro_names) {
          walk(name, folder, false);
        }
      }
    }
    walk_unnamed(includers, own_includes_by_macro);
  }

  const ToolReport& report_;
  FileIndex& index_;
  const PathMap& paths_;
  FileAccesses result_;
  std::vector<std::pair<File*, bool>> read_; ///< And whether it is shared.
  std::unordered_set<std::uint64_t> inodes_;
  std::unordered_set<std::uint64_t> reached_;
  std::unordered_set<std::string> walked_;
  base::Strings folders_;
  std::ptrdiff_t quoted_only_ = 0;
};

} // namespace

FileAccesses infer_accesses(const ToolReport& report, FileIndex& index) {
  return Discoverer(report, index).run();
}

} // namespace cupack::compile
