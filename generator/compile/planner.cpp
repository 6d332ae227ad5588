#include "compile/planner.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "toolchain/host.hpp"

#include <algorithm>

namespace cupack::compile {
namespace {

using Output = Task::Output;

bool is_host_output(const Task& task) {
  return task.output == Output::object || task.output == Output::linked_object;
}

std::string result_name(const Task& task) {
  if (is_host_output(task)) {
    return "result.o";
  }
  return task.output == Output::ptx ? "result.ptx" : "result.fatbin";
}

std::string source_word(const Task& task) {
  return std::string(source_stem) + base::Path(task.source).extension().string();
}

/// So that no tool takes it for an option.
std::string as_operand(const std::string& path) {
  return path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
}

std::string seed_of(const Task& task) {
  return "0x" + base::Sha256::of(task.identity).hex().substr(0, 8);
}

bool has_flag(const toolchain::Flags& flags, const base::Strings& beginnings) {
  return std::any_of(flags.nvcc.begin(), flags.nvcc.end(), [&](const std::string& word) {
    return std::any_of(beginnings.begin(), beginnings.end(),
                       [&](const std::string& beginning) { return word.starts_with(beginning); });
  });
}

bool is_plain(std::string_view word) {
  return std::all_of(word.begin(), word.end(), [](char c) {
    return base::is_alnum(c) || base::contains("_-+=./:@%", {&c, 1});
  });
}

} // namespace

void keep_from_shell(std::string_view text, Quoting quoting) {
  const std::string_view special = quoting == Quoting::none ? "$`\"\\\n;&|<>()'*?" : "$`\"\\\n";
  if (const auto at = text.find_first_of(special); at != std::string_view::npos) {
    throw base::usage_error(
        fmt::format("nvcc would hand {} to a shell, where {} has a meaning", base::quote(text),
                    base::quote(text.substr(at, 1))),
        "use the staged engine, which runs no shell, or do without that character");
  }
}

Planner::Planner(const toolchain::Toolchain& toolchain, EngineKind engine, const PathMap& paths,
                 FileIndex& index, const base::Memo& memo, base::Reporter& reporter)
    : toolchain_(toolchain), engine_(engine), paths_(paths), index_(index), memo_(memo),
      reporter_(reporter) {
  for (const auto& name : toolchain::compiler_variables()) {
    if (const auto value = base::variable(name); value && !toolchain::is_linker_variable(name)) {
      environment_.push_back(fmt::format("{}={}", name, paths.hide(*value)));
    }
  }
}

base::Strings Planner::mode_arguments(const Task& task, std::string_view seed) const {
  base::Strings arguments;
  if (task.source.empty()) {
    arguments.emplace_back("-dlink");
  } else if (task.output == Output::object) {
    arguments.emplace_back("-c");
  }
  if (!is_host_output(task)) {
    arguments.emplace_back(task.output == Output::ptx ? "--ptx" : "--fatbin");
  }
  if (task.relocatable) {
    arguments.emplace_back("-rdc=true");
  }
  for (const auto& [arch, code] : task.gencodes) {
    base::append(arguments, {"-gencode", fmt::format("arch={},code={}", arch.name(), code.name())});
  }
  if (toolchain_.has_random_seed && !task.source.empty() &&
      !has_flag(*task.flags, {"-frandom-seed", "--frandom-seed"})) {
    arguments.push_back(fmt::format("--frandom-seed={}", seed));
  }
  base::append(arguments, task.flags->nvcc);
  for (const auto& name : task.given) {
    arguments.push_back(in_scratch(name));
  }
  base::append(arguments, {"-o", in_scratch(result_name(task))});
  return arguments;
}

/// A flag for another tool may name a file, as in -Xcompiler @options: its contents count too.
base::Strings Planner::files_named_in(const toolchain::Flags& flags) {
  base::Strings files;
  for (const auto* words : {&flags.nvcc, &flags.host}) {
    for (const auto& word : *words) {
      for (const auto piece : base::split(word, "=,@ ")) {
        const auto name = paths_.name_of(piece);
        if (!piece.starts_with('-') && base::is_file(paths_.path_of(name))) {
          const auto& digest = index_.at(paths_.path_of(name)).digest();
          files.push_back(fmt::format("{}={}", name, digest.value_or(base::Sha256()).hex()));
        }
      }
    }
  }
  return files;
}

std::string Planner::dry_run(const base::Strings& arguments, const base::Strings& salt) const {
  auto invocation = toolchain_.invocation(arguments);
  base::Sha256Hasher key;
  key.field(toolchain_.facts.identity.view()).fields(invocation.arguments).fields(salt);
  for (const auto& file : toolchain_.files()) {
    key.field(base::Stamp::of(file).text());
  }
  for (const auto& [name, value] : toolchain_.variables) {
    key.field(name).field(value);
  }
  const auto name = key.finish().hex();
  if (auto known = memo_.recall("plans", name)) {
    return std::move(*known);
  }
  const base::TempFolder folder;
  base::make_folders(folder.path() / scratch_word);
  invocation.folder = folder.path();
  invocation.environment["TMPDIR"] = folder.path().string();
  const auto outcome = os::run(invocation);
  if (!outcome.ok()) {
    const auto said = toolchain::parse_dry_run(outcome.err + outcome.out).messages;
    throw base::Error(outcome.signal != 0 ? base::ErrorKind::failed : base::ErrorKind::usage,
                      fmt::format("nvcc refuses these flags: {}",
                                  said.empty() ? outcome.ending() : base::trim(said)),
                      "see the recipe's 'flags', --flag and NVCC_APPEND_FLAGS; each word is an "
                      "item of its own");
  }
  memo_.remember("plans", name, outcome.err);
  return outcome.err;
}

const Planner::Pattern& Planner::pattern_for(const Task& task) {
  base::Strings arguments{"--dryrun", "--keep", "--keep-dir", std::string(scratch_word)};
  base::append(arguments, mode_arguments(task, seed_word));
  base::append(arguments, {"-Xcompiler", std::string(settings_word)});
  if (!task.source.empty()) {
    arguments.push_back(source_word(task));
  }
  auto key = arguments;
  base::append(key, task.flags->host);

  const std::lock_guard lock(mutex_);
  if (const auto known = patterns_.find(key); known != patterns_.end()) {
    return known->second;
  }
  Pattern pattern{.plan = {}, .salt = files_named_in(*task.flags)};
  pattern.names_files = !pattern.salt.empty();
  base::append(pattern.salt, environment_);
  const auto text = dry_run(arguments, pattern.salt);
  try {
    const auto run = toolchain::parse_dry_run(text);
    if (engine_ == EngineKind::staged) {
      pattern.plan = read_plan(run, task.given, result_name(task));
      if (!base::trim(run.messages).empty() && said_.insert(run.messages).second) {
        reporter_.verbatim(run.messages);
      }
    }
  } catch (const base::Error& error) {
    if (said_.insert(error.message()).second) {
      reporter_.note(fmt::format("cupack does not recognise nvcc's plan ({}), so nvcc will run the "
                                 "steps itself",
                                 error.message()));
    }
  }
  return patterns_.emplace(std::move(key), std::move(pattern)).first->second;
}

Plan Planner::fill(Plan plan, const Task& task) const {
  const auto& flags = *task.flags;
  const auto stand_in = source_word(task);
  const auto seed = seed_of(task);
  for (auto& step : plan.steps) {
    base::Strings filled;
    for (auto& word : step.arguments) {
      if (word == settings_word) {
        base::append(filled, flags.host);
        base::append(filled, step.reads_source ? flags.preprocessor_arguments() : base::Strings());
      } else if (!filled.empty() && filled.back() == "--orig_src_path_name") {
        filled.push_back(task.identity);
      } else if (word == stand_in) {
        for (const auto& header : step.reads_source ? flags.pre_includes : base::Strings()) {
          base::append(filled, {"-include", header});
        }
        filled.push_back(as_operand(task.source));
      } else if (word == "--ident=" + stand_in) {
        filled.push_back("--ident=" + task.source);
      } else {
        filled.push_back(base::replace_all(word, seed_word, seed));
      }
    }
    // Not through PATH, where ccache might stand in for the compiler.
    const bool is_host = step.tool == Tool::preprocess || step.tool == Tool::host;
    const auto role = is_host ? "host" : base::Path(filled[0]).filename().string();
    if (const auto tool = toolchain_.tools.find(role); tool != toolchain_.tools.end()) {
      filled[0] = tool->second.string();
    }
    step.arguments = std::move(filled);
  }
  plan.keeps_lines = plan.keeps_lines || has_flag(flags, {"-Xcicc", "--cicc-options"});
  return plan;
}

Plan Planner::plan_for_nvcc(const Task& task) {
  const auto& flags = *task.flags;
  Step step{.tool = Tool::nvcc,
            .arguments = toolchain_.invocation(mode_arguments(task, seed_of(task))).arguments,
            .inputs = task.given,
            .outputs = {result_name(task)},
            .reads_source = !task.source.empty(),
            .response_file = flags.host};
  for (const auto& word : flags.nvcc) {
    keep_from_shell(word, Quoting::none);
  }
  if (step.reads_source) {
    keep_from_shell(paths_.path_of(task.source), Quoting::double_quotes);
    const auto settings = flags.preprocessor_arguments();
    const bool plain = std::all_of(settings.begin(), settings.end(), is_plain);
    base::append(plain ? step.arguments : step.response_file, settings);
    for (const auto& header : flags.pre_includes) {
      keep_from_shell(header, Quoting::none);
      base::append(step.arguments, {"-include", header});
    }
    step.arguments.push_back(as_operand(task.source));
  }
  // A wrapper or the profile may add flags, which only a dry run would show.
  base::Strings salt;
  for (const auto& file :
       {toolchain_.nvcc.path, toolchain_.tools.at("nvcc").parent_path() / "nvcc.profile"}) {
    if (file != toolchain_.tools.at("nvcc")) {
      salt.push_back(index_.at(file.string()).digest().value_or(base::Sha256()).hex());
    }
  }
  return {.steps = {std::move(step)},
          .result = result_name(task),
          .located = has_flag(flags, {"-G", "-g", "--device-debug", "--debug", "-lineinfo",
                                      "--generate-line-info"}),
          .salt = std::move(salt)};
}

Plan Planner::plan(const Task& task) {
  const Pattern& pattern = pattern_for(task);
  Plan plan = pattern.plan ? fill(*pattern.plan, task) : plan_for_nvcc(task);
  base::append(plan.salt, pattern.salt);
  plan.located = plan.located || pattern.names_files;
  if (plan.located) {
    plan.keeps_lines = true;
    plan.salt.push_back(paths_.root());
  }
  if (task.flags->processor) {
    plan.salt.push_back(fmt::format("<processor:{}>", *task.flags->processor));
  }
  if (is_host_output(task)) {
    const auto& digest = index_.at(toolchain::find_utility("as", toolchain_).string()).digest();
    plan.salt.push_back("as=" + digest.value_or(base::Sha256()).hex());
  }
  for (const auto& folder : task.given.empty() ? base::Strings() : toolchain_.library_folders()) {
    if (const auto& digest = index_.at(folder + "/libcudadevrt.a").digest()) {
      plan.salt.push_back(digest->hex());
    }
  }
  return plan;
}

} // namespace cupack::compile
