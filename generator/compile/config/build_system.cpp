#include "compile/config/build_system.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "compile/config/project_flags.hpp"
#include "package/places.hpp"
#include "toolchain/dry_run.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

using LanguageFlags = std::optional<base::Strings>;

/// A language for which nothing is given takes what it can from the other.
void add_language_flags(LanguageFlags c, LanguageFlags cxx, ProjectSettings& project) {
  const auto c_link = c ? take_link_flags(*c) : base::Strings();
  base::append(project.link_flags, cxx ? take_link_flags(*cxx) : c_link);
  base::append(project.c_flags, c ? *c : language_neutral(cxx.value_or(base::Strings())));
  base::append(project.cxx_flags, cxx ? *cxx : language_neutral(c.value_or(base::Strings())));
}

/// Returns the command's flags. Its compiler becomes `ccbin`, unless that is set.
LanguageFlags read_compiler_command(std::string_view option,
                                    const std::optional<std::string>& command,
                                    std::optional<std::string>& ccbin) {
  if (!command) {
    return std::nullopt;
  }
  base::Strings words;
  try {
    words = base::is_program(*command) ? base::Strings{*command} : toolchain::split_words(*command);
  } catch (const base::Error& error) {
    throw error.within(option).as(base::ErrorKind::usage);
  }
  const auto first_flag = std::find_if(words.begin(), words.end(),
                                       [](const auto& word) { return word.starts_with('-'); });
  if (!ccbin && first_flag != words.begin()) {
    ccbin = *std::prev(first_flag);
  }
  return base::Strings(first_flag, words.end());
}

/// Meson's options, as an object of their values.
base::Json read_meson_options(const base::Path& build_folder) {
  const auto list = base::Json::parse(base::read_file(meson_options_file(build_folder)));
  auto values = base::Json::object();
  for (const auto& option : list.items()) {
    if (const auto* value = option.find("value")) {
      values.set(option.at("name").string(), *value);
    }
  }
  return values;
}

/// The flags that Meson gives GCC for these options.
base::Strings flags_for_build_type(const base::Json& values) {
  base::Strings flags;
  if (const auto& level = values.at("optimization").string(); level != "plain") {
    flags.push_back("-O" + level);
  }
  if (values.at("debug").boolean()) {
    flags.emplace_back("-g");
  }
  const auto* ndebug = values.find("b_ndebug");
  const bool release =
      base::contains(base::Strings{"release", "plain"}, values.at("buildtype").string());
  if (ndebug != nullptr &&
      (ndebug->string() == "true" || (ndebug->string() == "if-release" && release))) {
    flags.emplace_back("-DNDEBUG");
  }
  return flags;
}

/// Nothing if the project does not have that language.
LanguageFlags meson_flags_for(const std::string& language, const base::Json& values) {
  const auto* arguments = values.find(language + "_args");
  if (arguments == nullptr) {
    return std::nullopt;
  }
  base::Strings flags;
  if (const auto* standard = values.find(language + "_std");
      standard != nullptr && standard->string() != "none") {
    flags.push_back("-std=" + standard->string());
  }
  base::append(flags, arguments->strings());
  return flags;
}

} // namespace

void adopt_compiler_commands(const CompilerCommands& commands, Options& options) {
  auto cxx = read_compiler_command("--cxx", commands.cxx, options.config.ccbin);
  auto c = read_compiler_command("--cc", commands.c, options.config.ccbin);
  add_language_flags(std::move(c), std::move(cxx), options.config.project);
}

base::Path meson_options_file(const base::Path& build_folder) {
  return base::absolute_path(build_folder / "meson-info/intro-buildoptions.json");
}

void adopt_meson_options(const base::Path& build_folder, Options& options) {
  try {
    const auto values = read_meson_options(build_folder);
    auto& project = options.config.project;
    const auto common = flags_for_build_type(values);
    const auto cxx = meson_flags_for("cpp", values);
    add_language_flags(common, common, project);
    add_language_flags(meson_flags_for("c", values), cxx, project);
    if (const auto* link = values.find(cxx ? "cpp_link_args" : "c_link_args")) {
      base::append(project.link_flags, link->strings());
    }
    // That is how distributions configure Meson.
    if (const auto* mode = values.find("wrap_mode"); mode != nullptr && *mode == "nodownload") {
      options.run.offline = true;
    }
    adopt_libdir(values.at("libdir").string(), options);
  } catch (const base::Error& error) {
    throw base::usage_error(
        "--meson: " + error.message(),
        "give the top of a Meson build folder, as meson.global_build_root() does");
  }
}

void adopt_libdir(const std::string& libdir, Options& options) {
  auto folder = (base::Path(libdir) / "").lexically_normal().parent_path().string();
  const bool fits = package::is_valid_libdir(folder);
  if (!fits) {
    base::Path tail;
    for (const auto& name : base::Path(folder)) {
      if (base::contains({"lib", "lib32", "lib64", "libx32"}, name.native())) {
        tail = name;
      } else if (!tail.empty()) {
        tail /= name;
      }
    }
    folder = package::is_valid_libdir(tail.native()) ? tail.string() : "lib";
  }
  options.output.libdir = folder;
  options.config.project.unfit_libdir = fits ? std::nullopt : std::optional(libdir);
}

} // namespace cupack::compile
