#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

#include <set>

namespace cupack::toolchain {

enum class Language : std::uint8_t { c, cxx, cuda };

/// A module's share of the flags of the project around it, for the host compiler.
struct ProjectFlags {
  base::Strings c{};
  base::Strings cxx{};
  base::Strings cuda{};
  base::Strings link{};
  /// Apart from `cuda`, which also goes to a step whose input is preprocessed already.
  base::Strings cuda_pre_includes{};
};

/// nvcc flags, grouped by the tool that needs them. nvcc pastes its arguments into a shell command,
/// which would break up defines and paths, so those bypass nvcc and go straight to the
/// preprocessor.
struct Flags {
  base::Strings nvcc{};
  /// These three apply in this order, with the effect of -D and -U in the user's order.
  base::Strings early_undefines{}; ///< Macros that a later -D defines again.
  base::Strings defines{};
  base::Strings undefines{};
  base::Strings includes{};
  base::Strings system_includes{};
  base::Strings pre_includes{};
  base::Strings library_folders{};    ///< The externals', for the link of a shared module.
  base::Strings host{};               ///< For the host compiler, whatever it is to do.
  ProjectFlags project{};             ///< These go before `host`, which therefore wins.
  std::optional<std::string> ccbin{}; ///< From -ccbin.
  bool asks_for_threads = false;
  std::set<base::Path> option_files{};
  /// Set if native_options() is not empty: a digest of what they expand to on this machine.
  std::optional<std::string> processor{};

  /// Adds words as nvcc would read them, with options files expanded. Relative paths start at
  /// `root`. A flag that would choose the target or the output is a usage Error that names
  /// `origin`.
  void add(const base::Strings& words, const base::Path& root, std::string_view origin);
  /// `macro` is NAME or NAME=VALUE.
  void define(const std::string& macro);
  void undefine(const std::string& name);
  /// Adds the words of NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS.
  void add_variable(const std::string& name, const base::Path& root);

  /// As nvcc would take the file. A device link has no source, and counts as CUDA.
  Language language_of(std::string_view source) const;
  /// All that the host compiler gets for that language.
  base::Strings host_for(Language language) const;
  base::Strings pre_includes_for(Language language) const;
  /// `host`, and the flags in `project`.
  base::Strings every_host_flag() const;
  /// Which of -march=native, -mcpu=native and -mtune=native reach the host compiler.
  base::Strings native_options() const;
  /// Defines and include folders, as GCC takes them.
  base::Strings preprocessor_arguments() const;
  /// Everything but -ccbin, a word for each, for people and for inputs.lock.
  base::Strings summary() const;
  /// The reverse, but for `processor`. A word for the host compiler looks like nvcc's own
  /// -Xcompiler, so `host_begins` says how `host` begins, or by being empty that there is none.
  static Flags from_summary(base::Strings words, const base::Strings& host_begins);
};

constexpr const char* prepend_variable = "NVCC_PREPEND_FLAGS";
constexpr const char* append_variable = "NVCC_APPEND_FLAGS";

} // namespace cupack::toolchain
