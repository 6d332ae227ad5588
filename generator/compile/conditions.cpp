// A depfile lists the headers that were found, but a new header earlier on the search path, or one
// that __has_include missed, changes the result too. So every file that was read is scanned for the
// names that it may look up, and each search is walked again here, noting the places that were
// empty.

#include "compile/conditions.hpp"

#include "base/format.hpp"

#include <unordered_set>

namespace cupack::compile {
namespace {

using File = FileIndex::File;

std::string_view folder_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

class Discoverer {
public:
  Discoverer(const Observation& observation, FileIndex& index, const PathMap& paths)
      : observation_(observation), index_(index), paths_(paths) {}

  Discovery run() {
    for (const auto& path : observation_.read) {
      note_read(index_.at(absolute(path)));
    }
    if (observation_.search) {
      walk_searches(*observation_.search);
    }
    for (const auto& path : observation_.assembled) {
      // The assembler also lists the source's bare name, as if it had read that.
      if (auto& file = index_.at(absolute(path)); file.stamp().is_file()) {
        note_read(file);
      }
    }
    return std::move(result_);
  }

private:
  std::string absolute(const std::string& path) const {
    return path.starts_with('/') ? path : paths_.path_of(paths_.name_of(path));
  }

  void note_read(File& file) {
    const auto& digest = file.digest();
    require_steady(file);
    if (!digest) {
      result_.steady = false;
      return;
    }
    auto name = paths_.name_of(file.path());
    const bool shared = PathMap::is_shared(name);
    if ((shared ? result_.shared : result_.own).read.emplace(std::move(name), *digest).second) {
      read_.emplace_back(&file, shared);
      inodes_.insert(file.stamp().inode);
    }
  }

  void require_steady(const File& file) {
    result_.steady = index_.steady(file, observation_.start) && result_.steady;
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
    Conditions& conditions = shared ? result_.shared : result_.own;
    std::vector<const File*> empty_places;
    const auto keep_empty_places = [&] {
      for (const auto* place : std::exchange(empty_places, {})) {
        conditions.absent.insert(paths_.name_of(place->path()));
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
        require_steady(file); // It may have appeared after the compiler looked.
        if (lookup.kind == Lookup::Kind::test) {
          conditions.present.insert(paths_.name_of(file.path()));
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
    const auto& arguments = observation_.arguments;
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
      if (!shared && scan->uses_file_time) {
        result_.own.epoch = Conditions::no_epoch;
      } else if (!shared && scan->uses_epoch && !result_.own.epoch) {
        result_.own.epoch = observation_.epoch;
      }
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

  const Observation& observation_;
  FileIndex& index_;
  const PathMap& paths_;
  Discovery result_;
  std::vector<std::pair<File*, bool>> read_; ///< And whether it is shared.
  std::unordered_set<std::uint64_t> inodes_;
  std::unordered_set<std::uint64_t> reached_;
  std::unordered_set<std::string> walked_;
  base::Strings folders_;
  std::ptrdiff_t quoted_only_ = 0;
};

} // namespace

// Each item is a letter, its text and a NUL, since a file's name can hold any other byte.
std::string Conditions::encode() const {
  std::string bytes;
  const auto put = [&](char letter, std::string_view text) {
    bytes.append(1, letter).append(text).append(1, '\0');
  };
  for (const auto& [name, digest] : read) {
    put('R', digest.hex() + name);
  }
  for (const auto& name : absent) {
    put('A', name);
  }
  for (const auto& name : present) {
    put('P', name);
  }
  if (epoch) {
    put('E', *epoch);
  }
  return bytes;
}

std::optional<Conditions> Conditions::decode(std::string_view bytes) {
  Conditions conditions;
  for (const auto item : base::split(bytes, {"\0", 1})) {
    const auto text = item.substr(1);
    const auto digest = item[0] == 'R' ? base::Sha256::parse(text.substr(0, 64)) : std::nullopt;
    if (digest) {
      conditions.read.emplace(text.substr(64), *digest);
    } else if (item[0] == 'A' || item[0] == 'P') {
      (item[0] == 'A' ? conditions.absent : conditions.present).emplace(text);
    } else if (item[0] == 'E') {
      conditions.epoch = text;
    } else {
      return std::nullopt;
    }
  }
  return conditions;
}

std::optional<std::string> Conditions::broken(FileIndex& index, const PathMap& paths,
                                              std::string_view current_epoch) const {
  for (const auto& [name, digest] : read) {
    if (const auto& now = index.at(paths.path_of(name)).digest(); now != digest) {
      return base::quote(name) + (now ? " changed" : " is gone");
    }
  }
  for (const auto* names : {&absent, &present}) {
    for (const auto& name : *names) {
      if (index.at(paths.path_of(name)).stamp().is_file() != (names == &present)) {
        return base::quote(name) + (names == &present ? " is gone" : " appeared");
      }
    }
  }
  if (epoch && *epoch != current_epoch) {
    return "it uses the date or time, and SOURCE_DATE_EPOCH is unset or changed";
  }
  return std::nullopt;
}

Discovery discover(const Observation& observation, FileIndex& index, const PathMap& paths) {
  return Discoverer(observation, index, paths).run();
}

} // namespace cupack::compile
