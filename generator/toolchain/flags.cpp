#include "toolchain/flags.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "package/inputs_lock.hpp"
#include "toolchain/nvcc_words.hpp"

#include <algorithm>
#include <array>

namespace cupack::toolchain {
namespace {

struct ListFlag {
  std::string_view short_name;
  std::string_view long_name;
  base::Strings Flags::*list;
};

/// In the order in which the preprocessor gets them.
constexpr std::array<ListFlag, 6> list_flags{
    {{"-U", "--undefine-macro", &Flags::early_undefines},
     {"-D", "--define-macro", &Flags::defines},
     {"-U", "--undefine-macro", &Flags::undefines},
     {"-I", "--include-path", &Flags::includes},
     {"-isystem", "--system-include", &Flags::system_includes},
     {"-include", "--pre-include", &Flags::pre_includes}}};

/// The lists that a summary has under a label, such as "CFLAGS=-O2".
template <class MaybeConstFlags>
auto labelled_lists(MaybeConstFlags& flags) {
  return std::array{std::pair("CFLAGS=", &flags.project.c),
                    std::pair("CXXFLAGS=", &flags.project.cxx),
                    std::pair("CUDAHOSTFLAGS=", &flags.project.cuda),
                    std::pair("CUDAINCLUDE=", &flags.project.cuda_pre_includes),
                    std::pair("LDFLAGS=", &flags.project.link),
                    std::pair("LIBDIR=", &flags.library_folders)};
}

constexpr std::string_view host_label = "-Xcompiler=";

std::string label_of(const ListFlag& flag) {
  return fmt::format("{}{}", flag.short_name, flag.short_name.size() > 2 ? "=" : "");
}

/// The list of `flags` that a summary's word belongs to, and the length of its label.
std::pair<base::Strings*, std::size_t> list_for(const std::string& word, Flags& flags) {
  for (const auto& [label, list] : labelled_lists(flags)) {
    if (word.starts_with(label)) {
      return {list, std::string_view(label).size()};
    }
  }
  for (const auto& flag : list_flags) {
    const bool comes_too_late = flag.list == &Flags::early_undefines && !flags.defines.empty();
    if (word.starts_with(label_of(flag)) && !comes_too_late) {
      return {&(flags.*flag.list), label_of(flag).size()};
    }
  }
  return {&flags.nvcc, 0};
}

struct ForbiddenFlags {
  std::string_view names; ///< Each between blanks.
  std::string_view remedy;
};

constexpr std::array<ForbiddenFlags, 7> forbidden_flags{{
    {" -arch --gpu-architecture -code --gpu-code -gencode --generate-code ",
     "remove it, and choose targets with --targets or the recipe's 'targets'"},
    {" -rdc --relocatable-device-code -dc --device-c ",
     "remove it; code is relocatable exactly if its module has kind = \"relocatable\", rdc = true, "
     "or is a fatbin of several sources"},
    {" -o --output-file -odir --output-directory -c --compile -ptx --ptx -cubin --cubin -fatbin "
     "--fatbin -cuda --cuda -E --preprocess -dw --device-w -lib --lib -link --link -shared "
     "--shared -dlink --device-link -run --run -optix-ir --optix-ir -fdevice-syntax-only "
     "--fdevice-syntax-only ",
     "remove it; the module's 'kind' chooses the output"},
    {" -keep --keep -keep-dir --keep-dir -save-temps --save-temps -clean --clean-targets ",
     "remove it; cupack keeps no intermediate files to read. For PTX use kind = \"ptx\", and for "
     "the others run nvcc by hand"},
    {" -dryrun --dryrun -h --help -V --version -code-ls --list-gpu-code -arch-ls --list-gpu-arch ",
     "remove it; it makes nvcc print instead of compiling. 'cupack probe' describes the toolkit"},
    {" -M --generate-dependencies -MM --generate-nonsystem-dependencies -MD "
     "--generate-dependencies-with-compile -MMD --generate-nonsystem-dependencies-with-compile -MF "
     "--dependency-output -MT --dependency-target-name -MP --generate-dependency-targets ",
     "remove it; 'cupack build --depfile' lists the inputs"},
    {" -dlto --dlink-time-opt -lto --lto -ltoir --ltoir ",
     "remove it; cupack builds machine code and PTX, but no code for link-time optimisation"},
}};

std::string_view macro_name(std::string_view define) {
  return define.substr(0, define.find_first_of("=("));
}

void move_macro(std::string_view name, base::Strings& from, base::Strings& to) {
  to.insert(to.end(), std::count(from.begin(), from.end(), name), std::string(name));
  std::erase(from, name);
}

/// Quotes around a path only keep its commas and blanks together.
std::string without_enclosing_quotes(const std::string& path) {
  const bool enclosed = path.size() > 1 && path.front() == '"' && path.back() == '"';
  return enclosed ? path.substr(1, path.size() - 2) : path;
}

class FlagReader {
public:
  FlagReader(Flags& flags, const base::Strings& words, const base::Path& root,
             std::string_view origin, int depth)
      : flags_(flags), words_(words), root_(root), origin_(origin), depth_(depth) {}

  void read() {
    for (; at_ < words_.size(); ++at_) {
      if (!take_list()) {
        take_other();
      }
    }
  }

private:
  /// The value of the current word if it is that flag: "-I x", "-Ix" or "--include-path=x".
  std::optional<std::string> value_of(std::string_view short_name, std::string_view long_name) {
    const std::string& word = words_[at_];
    if (word == short_name || word == long_name) {
      if (++at_ == words_.size()) {
        throw base::usage_error(fmt::format("{} in {} lacks its value", word, origin_));
      }
      return words_[at_];
    }
    for (const auto name : {short_name, long_name}) {
      if (word.starts_with(name) && word[name.size()] == '=') {
        return word.substr(name.size() + 1);
      }
    }
    const bool may_be_attached = short_name == "-D" || short_name == "-U" || short_name == "-I" ||
                                 (short_name == "-t" && word.size() > 2 && base::is_digit(word[2]));
    return may_be_attached && word.starts_with(short_name) ? std::optional(word.substr(2))
                                                           : std::nullopt;
  }

  bool take_list() {
    for (const auto& flag : list_flags) {
      if (const auto value = value_of(flag.short_name, flag.long_name)) {
        for (const auto& item : split_list(*value)) {
          if (flag.short_name == "-D") {
            flags_.define(item);
          } else if (flag.short_name == "-U") {
            flags_.undefine(item);
          } else {
            (flags_.*flag.list).push_back(without_enclosing_quotes(item));
          }
        }
        return true;
      }
    }
    return false;
  }

  void take_other() {
    if (const auto files = value_of("-optf", "--options-file")) {
      for (const auto& file : split_list(*files)) {
        take_options_file(without_enclosing_quotes(file));
      }
    } else if (auto compiler = value_of("-ccbin", "--compiler-bindir")) {
      flags_.ccbin = std::move(compiler);
    } else if (value_of("-t", "--threads")) {
      flags_.asks_for_threads = true;
    } else {
      keep_for_nvcc();
    }
  }

  void keep_for_nvcc() {
    const std::string& word = words_[at_];
    for (const auto& [names, remedy] : forbidden_flags) {
      if (base::contains(names, fmt::format(" {} ", word.substr(0, word.find_first_of("= "))))) {
        throw base::usage_error(
            fmt::format("{} in {} cannot be used with cupack", base::quote(word), origin_),
            std::string(remedy));
      }
    }
    flags_.nvcc.push_back(word);
    if (takes_words_for_a_tool(word) && at_ + 1 < words_.size()) {
      flags_.nvcc.push_back(words_[++at_]);
    }
  }

  void take_options_file(const std::string& name) {
    const base::Path path = base::absolute_path(root_ / name);
    base::Strings words;
    try {
      if (depth_ == 16) {
        throw base::failure(fmt::format("{} includes itself", base::quote(name)));
      }
      words = words_of_options_file(base::decode_text(base::read_file(path)));
    } catch (const base::Error& error) {
      throw error.within(fmt::format("an options file in {}", origin_)).as(base::ErrorKind::usage);
    }
    flags_.option_files.insert(path);
    FlagReader(flags_, words, root_, base::quote(name), depth_ + 1).read();
  }

  Flags& flags_;
  const base::Strings& words_;
  const base::Path& root_;
  std::string_view origin_;
  int depth_;
  std::size_t at_ = 0;
};

} // namespace

void Flags::add(const base::Strings& words, const base::Path& root, std::string_view origin) {
  FlagReader(*this, words, root, origin, 0).read();
}

void Flags::define(const std::string& macro) {
  move_macro(macro_name(macro), undefines, early_undefines);
  defines.push_back(macro);
}

void Flags::undefine(const std::string& name) {
  move_macro(name, early_undefines, undefines);
  undefines.push_back(name);
}

void Flags::add_variable(const std::string& name, const base::Path& root) {
  base::Strings words;
  try {
    words = words_of_variable(base::variable(name).value_or(""));
  } catch (const base::Error& error) {
    throw error.within(name).as(base::ErrorKind::usage);
  }
  add(words, root, name);
}

Language Flags::language_of(std::string_view source) const {
  std::string kind = source.empty() ? ".cu" : base::Path(source).extension().string();
  for (std::size_t at = 0; at < nvcc.size() && !source.empty(); ++at) {
    const std::string& word = nvcc[at];
    if (takes_words_for_a_tool(word)) {
      ++at;
    } else if ((word == "-x" || word == "--x") && at + 1 < nvcc.size()) {
      kind = '.' + nvcc[++at];
    } else if (word.starts_with("-x=") || word.starts_with("--x=")) {
      kind = '.' + word.substr(word.find('=') + 1);
    }
  }
  return kind == ".cu" ? Language::cuda : kind == ".c" ? Language::c : Language::cxx;
}

base::Strings Flags::host_for(Language language) const {
  auto words = language == Language::cuda ? project.cuda
               : language == Language::c  ? project.c
                                          : project.cxx;
  base::append(words, host);
  return words;
}

base::Strings Flags::pre_includes_for(Language language) const {
  auto headers = language == Language::cuda ? project.cuda_pre_includes : base::Strings();
  base::append(headers, pre_includes);
  return headers;
}

base::Strings Flags::every_host_flag() const {
  base::Strings words;
  for (const auto* list : {&project.c, &project.cxx, &project.cuda, &project.link, &host}) {
    base::append(words, *list);
  }
  return words;
}

base::Strings Flags::native_options() const {
  const auto all = base::join(nvcc, " ") + ' ' + base::join(every_host_flag(), " ");
  base::Strings options;
  for (const char* option : {"-march=native", "-mcpu=native", "-mtune=native"}) {
    if (base::contains(all, option)) {
      options.emplace_back(option);
    }
  }
  return options;
}

base::Strings Flags::preprocessor_arguments() const {
  base::Strings arguments;
  for (const auto& flag : list_flags) {
    if (flag.list != &Flags::pre_includes) {
      for (const auto& value : this->*flag.list) {
        base::append(arguments, {std::string(flag.short_name), value});
      }
    }
  }
  return arguments;
}

base::Strings Flags::summary() const {
  base::Strings words = nvcc;
  for (const auto& flag : list_flags) {
    for (const auto& value : this->*flag.list) {
      words.push_back(label_of(flag) + value);
    }
  }
  for (const auto& [label, list] : labelled_lists(*this)) {
    for (const auto& flag : *list) {
      words.push_back(label + flag);
    }
  }
  for (const auto& flag : host) {
    words.push_back(std::string(host_label) + flag);
  }
  if (processor) {
    words.push_back(fmt::format("{}{}>", package::processor_label, *processor));
  }
  return words;
}

Flags Flags::from_summary(base::Strings words, const base::Strings& host_begins) {
  if (!words.empty() && words.back().starts_with(package::processor_label)) {
    words.pop_back();
  }
  const auto host_words = std::find_end(
      words.begin(), words.end(), host_begins.begin(), host_begins.end(),
      [](const auto& word, const auto& flag) { return word == std::string(host_label) + flag; });
  Flags flags;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (word >= host_words && word->starts_with(host_label)) {
      flags.host.push_back(word->substr(host_label.size()));
    } else if (takes_words_for_a_tool(*word) && word + 1 != words.end()) {
      flags.nvcc.push_back(*word);
      flags.nvcc.push_back(*++word);
    } else {
      const auto [list, label_size] = list_for(*word, flags);
      list->push_back(word->substr(label_size));
    }
  }
  return flags;
}

} // namespace cupack::toolchain
