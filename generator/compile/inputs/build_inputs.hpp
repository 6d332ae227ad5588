#pragma once

#include "package/inputs_lock.hpp"

namespace cupack::compile {

/// An option, a variable or any other named value that can change what a build writes.
struct Setting {
  /// How far into the build its effect goes. Every setting is in the up-to-date check.
  enum class Reach : std::uint8_t {
    /// It decides what goes into the tree, or which tools and commands are chosen. Keys hold those
    /// choices themselves.
    tree,
    /// The same, but it changes the commands of compilers, so --explain names it.
    commands,
    /// The host's linker sees it by some way other than its command, so it is in link steps' keys.
    linker,
    /// The host compiler may, and so it is in the keys of the steps that search for files.
    host_compiler,
    /// Any tool may see it by such a way, so it is in every step's key.
    compilers,
  };

  std::string name{};  ///< As users write it: "--strip", "CPATH".
  std::string value{}; ///< Empty for a switch. Portable, if it reaches a key or inputs.lock.
  Reach reach = Reach::tree;
  std::optional<std::string> lock_key{}; ///< Its key in inputs.lock, if it is recorded there.
};

/// What one module is made from.
struct ModuleInputs {
  std::string kind{}; ///< As inputs.lock spells it.
  base::Strings sources{};
  base::Strings flags{}; ///< Portable.
  /// Those that the recipe alone gives, if options or variables changed them.
  std::optional<base::Strings> recipe_flags{};
  bool rdc = false;
  base::Strings links{};
  target::Targets targets{};
  std::optional<std::string> skipped{}; ///< Why the build leaves it out.

  package::InputsLock::Module locked() const;
};

/// Everything that decides a build's result, but for the contents of the files that its steps read.
/// Cache keys, inputs.lock, the up-to-date check and --explain are all derived here, so none of
/// them can miss what another knows. collect_inputs() fills it in.
struct BuildInputs {
  std::optional<package::InputsLock::Toolchain> toolchain{}; ///< Empty if nothing is compiled.
  target::Targets targets{};
  std::vector<Setting> settings{};
  std::map<std::string, ModuleInputs> modules{};

  /// What the key of a step must hold besides its command and its input files.
  base::Strings compiler_key() const;
  base::Strings linker_key() const;
  /// What a step that searches for files adds to compiler_key().
  base::Strings search_key() const;
  /// inputs.lock, as yet without files.
  package::InputsLock lock() const;
  /// Of all of this, for the up-to-date check.
  base::Checksum fingerprint() const;
  /// The words that --explain compares with the last build's, besides those of the key.
  base::Strings explanation(const std::string& module) const;
};

/// Says how two lists of the words above differ, as in "'-O3' was added". Nothing if they agree.
std::optional<std::string> describe_change(const base::Strings& before, const base::Strings& now);

} // namespace cupack::compile
