#include "compile/tool_run.hpp"

#include "base/format.hpp"
#include "compile/depfile.hpp"
#include "toolchain/host.hpp"

#include <algorithm>
#include <csignal>

namespace cupack::compile {
namespace {

bool preprocesses(const Step& step) {
  return step.tool == Tool::preprocess || step.tool == Tool::host ||
         (step.tool == Tool::nvcc && step.reads_source);
}

/// As GCC reads a response file.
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

bool says_any(std::string_view text, const base::Strings& phrases) {
  return std::any_of(phrases.begin(), phrases.end(),
                     [&](const std::string& phrase) { return base::contains(text, phrase); });
}

/// The kernel's killer sends signal 9, of which GCC's driver and nvcc tell in their own words.
bool ran_out_of_memory(const os::Outcome& outcome) {
  return outcome.signal == SIGKILL || outcome.exit_code == 128 + SIGKILL ||
         (!outcome.ok() &&
          says_any(outcome.err, {"due to signal 9", "Killed signal terminated", "std::bad_alloc",
                                 "ERROR: out of memory", ": out of memory allocating",
                                 "virtual memory exhausted", "Memory allocation failure",
                                 "error: out of memory"}));
}

bool is_utf16(const base::Path& source) {
  const auto text = base::read_file_if_present(source).value_or("");
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
}

class Run {
public:
  Run(Engine& engine, const Plan& plan, const Step& step, const base::Path& scratch,
      const Owner& owner)
      : engine_(engine), plan_(plan), step_(step), scratch_(scratch), owner_(owner),
        in_root_(step.reads_source || plan.located),
        depfile_(scratch / ((step.outputs.empty() ? "" : step.outputs[0]) + ".d")),
        assembler_depfile_(depfile_.native() + ".as") {}

  ToolRun run() {
    const auto invocation = make_invocation();
    auto outcome = attempt(invocation, false);
    if (ran_out_of_memory(outcome)) {
      engine_.reporter.warning(
          fmt::format("{} ran out of memory on {}; trying again with no other job",
                      name_of(step_.tool), owner_.label));
      outcome = attempt(invocation, true);
    }
    std::string said = outcome.out + outcome.err;
    auto search = take_search_path(said);
    result_.diagnostics = engine_.paths.hide(base::replace_all(said, (scratch_ / "").native(), ""));
    if (!outcome.ok()) {
      fail(outcome);
    }
    if (preprocesses(step_) || step_.tool == Tool::link) {
      result_.discovery = discover(observe(std::move(search)), engine_.index, engine_.paths);
    }
    return std::move(result_);
  }

private:
  /// What a preprocessor gets besides the plan's arguments. None of it changes the code, so none is
  /// in the key.
  base::Strings preprocessor_extras() const {
    base::Strings extras{"-Wp,-v"};
    if (!plan_.located) {
      base::append(extras, engine_.paths.prefix_map_arguments());
      extras.push_back(fmt::format("-ffile-prefix-map={}=.", scratch_.string()));
      if (engine_.toolchain.tools.contains("cc1plus")) {
        extras.emplace_back("-fno-working-directory");
      }
    }
    // Inline assembly may read files. Clang's own assembler cannot list them.
    if (step_.tool != Tool::preprocess && engine_.toolchain.tools.contains("cc1plus")) {
      base::append(extras, {"-Xassembler", "--MD=" + assembler_depfile_.string(), "-Xassembler",
                            "-I" + engine_.paths.root()});
    }
    return extras;
  }

  os::Invocation make_invocation() const {
    const auto& toolchain = engine_.toolchain;
    os::Invocation invocation{.folder = in_root_ ? base::Path(engine_.paths.root()) : scratch_,
                              .environment = step_.tool == Tool::nvcc
                                                 ? toolchain.invocation({}).environment
                                                 : toolchain.step_environment(),
                              .cancel_descriptor = engine_.slots.cancel_descriptor()};
    invocation.environment["TMPDIR"] = scratch_.string();
    invocation.environment["SOURCE_DATE_EPOCH"] = engine_.cache.epoch();
    // Bare names, where possible: some tools write the names of their files into their output.
    const std::string prefix = in_root_ ? (scratch_ / "").string() : "";
    auto& arguments = invocation.arguments;
    for (const auto& word : step_.arguments) {
      arguments.push_back(base::replace_all(word, in_scratch(""), prefix));
    }
    if (step_.tool == Tool::nvcc) {
      keep_from_shell(scratch_.native(), Quoting::none);
      auto response = step_.response_file;
      base::append(response, preprocessor_extras());
      base::write_file(scratch_ / "host.rsp", response_text(response));
      base::append(arguments, {"-Xcompiler", "@" + (scratch_ / "host.rsp").string()});
    } else if (preprocesses(step_)) {
      base::append(arguments, preprocessor_extras());
    }
    if (preprocesses(step_)) {
      base::append(arguments, {"-MD", "-MF", depfile_.string()});
    } else if (step_.tool == Tool::link) {
      base::append(arguments, {"-Xlinker", "--dependency-file=" + depfile_.string()});
    }
    return invocation;
  }

  std::uint64_t expected_peak() const {
    if (step_.tool == Tool::preprocess || step_.tool == Tool::fatbinary) {
      return 0;
    }
    constexpr std::uint64_t small_kernel = 200'000'000;
    const auto remembered = engine_.history.of(owner_.label).peak_bytes;
    return remembered > 0 ? remembered : std::max(small_kernel, engine_.largest_peak.load());
  }

  os::Outcome attempt(const os::Invocation& invocation, bool alone) {
    const Slots::Slot slot(engine_.slots, {owner_.rank, expected_peak(), alone});
    start_ = engine_.index.now();
    const double start_ms = engine_.timeline.now_ms();
    auto outcome = os::run(invocation);
    if (outcome.stopped) {
      throw Cancelled();
    }
    const double end_ms = engine_.timeline.now_ms();
    engine_.timeline.add(
        {step_.tool, owner_.label, slot.lane(), start_ms, end_ms, outcome.peak_bytes});
    result_.elapsed_ms = end_ms - start_ms;
    result_.peak_bytes = std::max(result_.peak_bytes, outcome.peak_bytes);
    if (outcome.peak_bytes > engine_.largest_peak) {
      engine_.largest_peak = outcome.peak_bytes;
    }
    return outcome;
  }

  [[noreturn]] void fail(const os::Outcome& outcome) const {
    const auto tool = base::Path(step_.arguments[0]).filename().string();
    const auto& said = result_.diagnostics;
    if (auto mismatch = toolchain::explain_host_mismatch(said, engine_.toolchain)) {
      throw CompileError(*mismatch);
    }
    if (!owner_.source.empty() && is_utf16(engine_.paths.path_of(owner_.source))) {
      throw CompileError(
          base::failure(base::quote(owner_.source) + " is UTF-16, which compilers do not read",
                        "save it as UTF-8"));
    }
    engine_.diagnostics.show(said, owner_.source);
    if (ran_out_of_memory(outcome)) {
      throw base::failure(fmt::format("{} ran out of memory, even with no other job (it {} at {})",
                                      tool, outcome.ending(), base::human_size(outcome.peak_bytes)),
                          "give the build more memory or swap, or split the source");
    }
    // These say nothing of the sources.
    std::error_code ignored;
    constexpr std::uint64_t nearly_full = 1 << 20;
    if (says_any(said, {"No space left on device", "Disk quota exceeded"}) ||
        std::filesystem::space(scratch_, ignored).available < nearly_full) {
      throw base::system_failure("write to", scratch_.parent_path().native(), ENOSPC);
    }
    const auto ending = fmt::format("{} {}", tool, outcome.ending());
    if (outcome.signal != 0) {
      throw base::failure(ending, "if it happens again, try --engine nvcc or another toolkit");
    }
    throw CompileError(base::failure(said.empty() ? ending : ending + "; its messages are above"));
  }

  Observation observe(SearchPath search) const {
    const auto text = base::read_file(depfile_);
    const bool from_gcc = step_.tool == Tool::preprocess || step_.tool == Tool::host;
    Observation observation{.read = from_gcc ? parse_depfile(text) : parse_depfile_by_lines(text),
                            .arguments = step_.arguments,
                            .start = start_,
                            .epoch = engine_.cache.epoch()};
    base::append(observation.arguments, step_.response_file);
    // The step's own files are in its key.
    const auto is_scratch = [&](const std::string& path) {
      return path.starts_with('/') ? path.starts_with(scratch_.native()) : !in_root_;
    };
    if (const auto listed = base::read_file_if_present(assembler_depfile_)) {
      observation.assembled = parse_depfile(*listed);
    }
    std::erase_if(observation.read, is_scratch);
    std::erase_if(observation.assembled, is_scratch);
    std::erase_if(search.angled, is_scratch);
    if (step_.tool != Tool::link) {
      observation.search = std::move(search);
    }
    return observation;
  }

  Engine& engine_;
  const Plan& plan_;
  const Step& step_;
  const base::Path& scratch_;
  const Owner& owner_;
  bool in_root_;
  base::Path depfile_;
  base::Path assembler_depfile_;
  FileIndex::Moment start_{};
  ToolRun result_;
};

} // namespace

ToolRun run_step(Engine& engine, const Plan& plan, const Step& step, const base::Path& scratch,
                 const Owner& owner) {
  return Run(engine, plan, step, scratch, owner).run();
}

} // namespace cupack::compile
