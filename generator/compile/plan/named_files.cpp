#include "compile/plan/named_files.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "toolchain/dry_run.hpp"

namespace cupack::compile {
namespace {

/// Goes through flags without knowing most of them: whatever part of a word is a file's name is
/// taken for one.
class FlagSearch {
public:
  FlagSearch(const toolchain::Flags& flags, const PathMap& paths) : paths_(paths) {
    add_words(flags.nvcc);
    add_words(flags.every_host_flag());
  }

  std::set<PortablePath> files;
  base::Strings folders; ///< As they were given.
  base::Strings libraries;

private:
  void add_words(const base::Strings& words) {
    for (const auto& word : words) {
      // nvcc's -Xcompiler splits at blanks too, but a path may hold one.
      for (const auto item : base::split(word, ",")) {
        const auto pieces = base::split(item, " ");
        if (pieces.size() <= 1 || !add_value(item.substr(item.find_first_of("=@") + 1), item)) {
          for (const auto piece : pieces) {
            add_piece(piece);
          }
        }
      }
    }
  }

  void add_piece(std::string_view piece) {
    // As in -Xcompiler=-specs=FILE.
    if (const auto sign = piece.find('=');
        piece.starts_with('-') && sign != std::string_view::npos) {
      option_ = piece.substr(0, sign);
      add_piece(piece.substr(sign + 1));
    } else if (piece.size() > 2 && base::contains({"-I", "-L", "-l"}, piece.substr(0, 2))) {
      option_ = piece.substr(0, 2);
      add_value(piece.substr(2), piece);
    } else if (const auto joined = joined_folder_option(piece)) {
      option_ = *joined;
      add_value(piece.substr(joined->size()), piece);
    } else if (piece.starts_with('-')) {
      option_ = piece == "-Xlinker" ? option_ : piece;
    } else {
      add_value(piece.substr(piece.starts_with('@') ? 1 : 0), piece);
    }
  }

  /// `whole` is the text that `value` is the end of. Returns whether it names a file.
  bool add_value(std::string_view value, std::string_view whole) {
    const auto option = std::exchange(option_, "");
    if (base::contains({"-I", "-L", "-isystem", "-iquote", "-idirafter", "--library-path"},
                       option)) {
      folders.emplace_back(value);
      return true;
    }
    if (option == "-l" || option == "--library") {
      libraries.emplace_back(value);
      return true;
    }
    const auto path = paths_.to_portable(value);
    if (value.empty() || names_an_output(option) || !base::is_file(paths_.to_local(path))) {
      return false;
    }
    const bool holds_flags =
        base::contains(whole, "@") || option == "-optf" || option == "--options-file";
    if (files.insert(path).second && holds_flags) {
      try {
        add_words(toolchain::split_words(base::read_file(paths_.to_local(path))));
      } catch (const base::Error&) {
        // The tool that reads it will say what is wrong.
      }
    }
    return true;
  }

  /// As in -isystem/opt/include.
  static std::optional<std::string_view> joined_folder_option(std::string_view piece) {
    for (const std::string_view option : {"-isystem", "-iquote", "-idirafter"}) {
      if (piece.size() > option.size() && piece.starts_with(option)) {
        return option;
      }
    }
    return std::nullopt;
  }

  static bool names_an_output(std::string_view option) {
    return base::contains({"-Map", "--Map", "-MF", "-o", "--dependency-file", "-aux-info"},
                          option) ||
           option.starts_with("-fdump") || option.starts_with("-fopt-info") ||
           option.starts_with("-D");
  }

  const PathMap& paths_;
  std::string option_; ///< The one that a value would belong to.
};

} // namespace

std::set<PortablePath> files_named_by(const toolchain::Flags& flags, const PathMap& paths) {
  FlagSearch search(flags, paths);
  const FlagSearch device_link({.nvcc = flags.nvcc}, paths);
  for (const auto& library : device_link.libraries) {
    for (const auto& folder : device_link.folders) {
      const auto path = paths.to_portable(folder + "/lib" + library + ".a");
      if (!path.is_installed() && base::is_file(paths.to_local(path))) {
        search.files.insert(path);
        break;
      }
    }
  }
  return std::move(search.files);
}

std::set<PortablePath> precompiled_headers_named_by(const toolchain::Flags& flags,
                                                    const PathMap& paths) {
  auto headers = flags.pre_includes;
  for (const auto& path : FlagSearch(flags, paths).files) {
    headers.push_back(paths.to_local(path));
  }
  std::set<PortablePath> precompiled;
  for (const auto& header : headers) {
    if (const auto path = paths.to_portable(header + ".gch"); base::is_file(paths.to_local(path))) {
      precompiled.insert(path);
    }
  }
  return precompiled;
}

std::set<std::string> search_folders(const toolchain::Flags& flags, const PathMap& paths) {
  auto folders = FlagSearch(flags, paths).folders;
  base::append(folders, flags.includes);
  base::append(folders, flags.system_includes);
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"}) {
    const auto list = base::variable(name).value_or("");
    for (const auto folder : base::split(list, ":")) {
      folders.emplace_back(folder);
    }
  }
  std::set<std::string> absolute;
  for (const auto& folder : folders) {
    absolute.insert(paths.to_local(paths.to_portable(folder)));
  }
  return absolute;
}

} // namespace cupack::compile
