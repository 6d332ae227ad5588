#include "compile/exec/step_command.hpp"

#include "base/format.hpp"
#include "compile/config/epoch.hpp"
#include "compile/exec/depfile.hpp"
#include "compile/plan/shell_safety.hpp"

namespace cupack::compile {
namespace {

/// Escaped as GCC reads a response file.
std::string response_text(const base::Strings& arguments) {
  std::string text;
  for (const auto& argument : arguments) {
    for (const char c : argument) {
      text.append(base::is_alnum(c) ? 0 : 1, '\\').append(1, c);
    }
    text += '\n';
  }
  return text;
}

} // namespace

StepCommand::StepCommand(const Plan& plan, const Step& step, const base::Path& scratch,
                         const toolchain::Toolchain& toolchain, const PathMap& paths)
    : plan_(plan), step_(step), scratch_(scratch), toolchain_(toolchain), paths_(paths),
      runs_in_recipe_folder_(step.reads_source || plan.path_dependent),
      depfile_(scratch / ((step.outputs.empty() ? "" : step.outputs[0]) + ".d")),
      assembler_depfile_(depfile_.native() + ".as") {}

base::Strings StepCommand::preprocessor_extras() const {
  const bool is_gcc = toolchain_.tools.contains("cc1plus");
  base::Strings extras{"-Wp,-v"};
  if (!plan_.path_dependent) {
    base::append(extras, paths_.prefix_map_arguments());
    extras.push_back(fmt::format("-ffile-prefix-map={}=.", scratch_.string()));
    if (is_gcc) {
      extras.emplace_back("-fno-working-directory");
    }
  }
  // Inline assembly may read files. Clang's own assembler cannot list them.
  if (step_.tool != Tool::preprocess && is_gcc) {
    base::append(extras, {"-Xassembler", "--MD=" + assembler_depfile_.string(), "-Xassembler",
                          "-I" + paths_.root()});
  }
  return extras;
}

os::Invocation StepCommand::invocation(const std::string& epoch) const {
  os::Invocation invocation{.folder = runs_in_recipe_folder_ ? base::Path(paths_.root()) : scratch_,
                            .environment = step_.tool == Tool::nvcc
                                               ? toolchain_.invocation({}).environment
                                               : toolchain_.step_environment()};
  invocation.environment["TMPDIR"] = scratch_.string();
  invocation.environment[epoch_variable] = epoch;
  // Bare names, where possible: some tools write the names of their files into their output.
  const std::string prefix = runs_in_recipe_folder_ ? (scratch_ / "").string() : "";
  auto& arguments = invocation.arguments;
  for (const auto& word : step_.arguments) {
    arguments.push_back(base::replace_all(word, in_scratch(""), prefix));
  }
  if (step_.tool == Tool::nvcc) {
    refuse_shell_syntax(scratch_.native(), Quoting::none);
    auto response = step_.response_file;
    base::append(response, preprocessor_extras());
    base::write_file(scratch_ / "host.rsp", response_text(response));
    base::append(arguments, {"-Xcompiler", "@" + (scratch_ / "host.rsp").string()});
  } else if (step_.preprocesses()) {
    base::append(arguments, preprocessor_extras());
  }
  if (step_.preprocesses()) {
    base::append(arguments, {"-MD", "-MF", depfile_.string()});
  } else if (step_.tool == Tool::link) {
    base::append(arguments, {"-Xlinker", "--dependency-file=" + depfile_.string()});
  }
  return invocation;
}

ToolReport StepCommand::report(SearchPath search) const {
  const auto text = base::read_file(depfile_);
  const bool from_gcc = step_.tool == Tool::preprocess || step_.tool == Tool::host;
  ToolReport report{.read = from_gcc ? parse_depfile(text) : parse_depfile_by_lines(text),
                    .arguments = step_.arguments};
  base::append(report.arguments, step_.response_file);
  if (const auto listed = base::read_file_if_present(assembler_depfile_)) {
    report.assembled = parse_depfile(*listed);
  }
  // The step's own files are in its key already.
  const auto is_scratch = [&](const base::Path& path) {
    return path.is_absolute() ? path.native().starts_with(scratch_.native())
                              : !runs_in_recipe_folder_;
  };
  std::erase_if(report.read, is_scratch);
  std::erase_if(report.assembled, is_scratch);
  std::erase_if(search.angled, is_scratch);
  if (step_.tool != Tool::link) {
    report.search = std::move(search);
  }
  return report;
}

} // namespace cupack::compile
