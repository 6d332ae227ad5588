#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

#include <set>

namespace cupack::toolchain {

/// nvcc flags, sorted by who needs them. nvcc pastes its arguments into a shell command, so defines
/// and paths are kept from it, whole, and handed to the preprocessor directly.
struct Flags {
  base::Strings nvcc{};
  base::Strings defines{};
  base::Strings undefines{};
  base::Strings includes{};
  base::Strings system_includes{};
  base::Strings pre_includes{};
  base::Strings host{};               ///< For the host compiler.
  std::optional<std::string> ccbin{}; ///< From -ccbin.
  std::set<base::Path> option_files{};
  /// If there are native_options(): a name for what they mean on this machine.
  std::optional<std::string> processor{};

  /// Adds words as nvcc would read them, with options files expanded. Relative paths start at
  /// `root`. A flag that would choose the target or the output is a usage Error that names
  /// `origin`.
  void add(const base::Strings& words, const base::Path& root, std::string_view origin);
  /// Adds the words of NVCC_PREPEND_FLAGS or NVCC_APPEND_FLAGS.
  void add_variable(const std::string& name, const base::Path& root);

  /// Those of -march=native and its like that the host compiler is given.
  base::Strings native_options() const;
  /// Defines and include folders, as GCC takes them.
  base::Strings preprocessor_arguments() const;
  /// Everything but -ccbin, a word for each, for people and for inputs.lock.
  base::Strings summary() const;
};

constexpr const char* prepend_variable = "NVCC_PREPEND_FLAGS";
constexpr const char* append_variable = "NVCC_APPEND_FLAGS";

} // namespace cupack::toolchain
