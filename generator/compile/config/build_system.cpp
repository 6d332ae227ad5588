#include "compile/config/build_system.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "toolchain/dry_run.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

void put_host_flags_first(base::Strings flags, ConfigOptions& options) {
  std::optional<std::string> ndebug;
  for (const auto& flag : flags) {
    if (flag == "-DNDEBUG" || flag.starts_with("-DNDEBUG=")) {
      ndebug = flag.substr(2);
    } else if (flag == "-UNDEBUG") {
      ndebug.reset();
    }
  }
  if (ndebug) {
    std::erase(flags, "-D" + *ndebug);
    std::erase(flags, "-UNDEBUG");
    options.defines.insert(options.defines.begin(), *ndebug);
  }
  options.host_flags.insert(options.host_flags.begin(), flags.begin(), flags.end());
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

} // namespace

void adopt_compiler_command(const std::string& command, Options& options) {
  base::Strings words;
  try {
    words = base::is_program(command) ? base::Strings{command} : toolchain::split_words(command);
  } catch (const base::Error& error) {
    throw error.within("--cxx").as(base::ErrorKind::usage);
  }
  const auto first_flag = std::find_if(words.begin(), words.end(),
                                       [](const auto& word) { return word.starts_with('-'); });
  if (first_flag == words.begin()) {
    throw base::usage_error(fmt::format("--cxx names no compiler: {}", base::quote(command)),
                            "give one before any flags, as in --cxx 'g++ -O2'");
  }
  if (!options.config.ccbin) {
    options.config.ccbin = *std::prev(first_flag);
  }
  base::Strings flags;
  for (auto flag = first_flag; flag != words.end(); ++flag) {
    // Clang warns of the linker's flags where it only compiles.
    (flag->starts_with("-Wl,") ? options.config.link_flags : flags).push_back(*flag);
  }
  put_host_flags_first(std::move(flags), options.config);
}

base::Path meson_options_file(const base::Path& build_folder) {
  return base::absolute_path(build_folder / "meson-info/intro-buildoptions.json");
}

void adopt_meson_options(const base::Path& build_folder, Options& options) {
  try {
    const auto values = read_meson_options(build_folder);
    const std::string language = values.find("cpp_args") != nullptr ? "cpp" : "c";
    const auto words_of = [&](const std::string& name) {
      const auto* list = values.find(language + name);
      return list != nullptr ? list->strings() : base::Strings();
    };
    auto flags = flags_for_build_type(values);
    base::append(flags, words_of("_args"));
    put_host_flags_first(std::move(flags), options.config);
    options.config.link_flags = words_of("_link_args");
    options.output.libdir = values.at("libdir").string();
  } catch (const base::Error& error) {
    throw base::usage_error(
        "--meson: " + error.message(),
        "give the top of a Meson build folder, as meson.global_build_root() does");
  }
}

} // namespace cupack::compile
