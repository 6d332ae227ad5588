#include "toolchain/wrappers.hpp"

#include <algorithm>
#include <fcntl.h>

namespace cupack::toolchain {
namespace {

constexpr const char* temporary_name = "cupack-temporary";

/// The first `length` bytes of a file, or all of a shorter one.
std::string start_of(const base::Path& file, std::size_t length) {
  std::string start(length, '\0');
  start.resize(base::read_some(base::open_file(file, O_RDONLY), start.data(), length, file));
  return start;
}

/// The absolute path that a shell's word stands for, if the shell has nothing to expand in it.
std::optional<base::Path> literal_path(std::string_view word) {
  if (word.size() > 2 && word.front() == word.back() && (word[0] == '"' || word[0] == '\'')) {
    word = word.substr(1, word.size() - 2);
  }
  const bool plain = std::all_of(word.begin(), word.end(), [](char c) {
    return base::is_alnum(c) || std::string_view("/._-+").find(c) != std::string_view::npos;
  });
  return plain && word.starts_with('/') ? std::optional<base::Path>(word) : std::nullopt;
}

/// All that a compiler prints. A refusal is an answer like any other.
std::string answer_of(os::Invocation invocation, const base::Path& folder) {
  invocation.folder = folder;
  base::make_folders(folder / temporary_name);
  invocation.environment["TMPDIR"] = (folder / temporary_name).string();
  invocation.environment["PWD"] = folder.string();
  invocation.environment["LIBRARY_PATH"] = std::nullopt; // It counts by its name, for links alone.
  invocation.deadline = std::chrono::minutes(2);
  const auto outcome = os::run(invocation);
  return outcome.err + outcome.out;
}

/// The words of an answer and what stands between them, so that each path is a word of its own. The
/// names of temporary files are left out, since they are new each time.
void add_answer(std::string_view answer, const base::Path& folder, base::Strings& words) {
  const auto text =
      base::replace_all(base::replace_all(answer, std::filesystem::canonical(folder).native(), "."),
                        folder.native(), ".");
  constexpr std::string_view separators = " \n\"'";
  for (std::string_view rest = text; !rest.empty();) {
    const auto length = std::max<std::size_t>(rest.find_first_of(separators), 1);
    const auto word = rest.substr(0, length);
    rest.remove_prefix(word.size());
    if (!base::contains(word, temporary_name)) {
      words.emplace_back(word);
    }
  }
}

} // namespace

std::optional<base::Path> forwarded_program(const base::Path& script) {
  constexpr std::size_t too_long = 4096;
  const auto text = start_of(script, too_long);
  // Not bash, which first runs the file that BASH_ENV names.
  if (!text.starts_with("#!/bin/sh\n") || text.size() == too_long) {
    return std::nullopt;
  }
  for (const auto line : base::split(text, "\n")) {
    const auto words = base::split(line, " \t");
    if (words.empty() || words[0].starts_with('#')) {
      continue;
    }
    // The shell never comes back from the first command, if that is an exec.
    const bool forwards = words.size() == 3 && words[0] == "exec" && words[2] == "\"$@\"";
    const auto program = forwards ? literal_path(words[1]) : std::nullopt;
    return program && base::is_program(*program) ? program : std::nullopt;
  }
  return std::nullopt;
}

bool is_host_wrapper(const base::Path& compiler) {
  if (start_of(compiler, 2) == "#!") {
    return true;
  }
  const base::TempFolder folder;
  const auto said = answer_of({{compiler, "-###", "-E", "-xc", "/dev/null"}}, folder.path());
  // GCC names its driver in COLLECT_GCC, and Clang's runs itself.
  for (const auto line : base::lines(said)) {
    const auto driver = line.starts_with("COLLECT_GCC=") ? line.substr(line.find('=') + 1)
                        : line.starts_with(" \"")        ? line.substr(2, line.find('"', 2) - 2)
                                                         : "";
    std::error_code differs;
    if (!driver.empty() && std::filesystem::equivalent(driver, compiler, differs)) {
      return false;
    }
  }
  return true;
}

base::Strings ask_wrappers(const Toolchain& toolchain) {
  if (!toolchain.host_is_wrapper && !toolchain.nvcc_is_wrapper()) {
    return {};
  }
  const base::TempFolder folder;
  base::write_file(folder.path() / "empty.cpp", "");
  base::Strings words{"wrapper"};
  if (toolchain.nvcc_is_wrapper()) {
    const auto ask = [&](const base::Strings& arguments) {
      return answer_of(toolchain.invocation(arguments), folder.path());
    };
    const auto dry_run = ask({"--dryrun", "--keep", "-c", "empty.cu"});
    for (const auto line : base::lines(dry_run)) {
      // These two differ between machines that have the same tools.
      if (!line.starts_with("#$ PATH=") && !line.starts_with("#$ LD_LIBRARY_PATH=")) {
        add_answer(line, folder.path(), words);
      }
    }
    // Shows the include folders that it passes on by variables.
    add_answer(ask({"-E", "-Xcompiler", "-v", "empty.cpp"}), folder.path(), words);
  }
  if (toolchain.host_is_wrapper) {
    for (base::Strings arguments : {base::Strings{"-v", "-E"}, base::Strings{"-###", "-c"},
                                    base::Strings{"-###", "-shared", "-o", "empty.so"}}) {
      arguments.insert(arguments.begin(), toolchain.tools.at("host"));
      arguments.emplace_back("empty.cpp");
      add_answer(answer_of({arguments, {}, toolchain.step_environment()}, folder.path()),
                 folder.path(), words);
    }
  }
  return words;
}

} // namespace cupack::toolchain
