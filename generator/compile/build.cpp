#include "compile/build.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "cache/upkeep.hpp"
#include "compile/flat.hpp"
#include "compile/jobs.hpp"
#include "compile/locked.hpp"
#include "compile/settled.hpp"
#include "os/memory.hpp"
#include "package/layout.hpp"

#include <ctime>

namespace cupack::compile {
namespace {

constexpr const char* epoch_variable = "SOURCE_DATE_EPOCH";

/// One time for __DATE__ and __TIME__ in every step.
std::string choose_epoch() {
  constexpr std::uint64_t year_9999 = 253'402'300'799;
  const auto given = base::variable(epoch_variable);
  if (given && base::parse_unsigned(*given).value_or(base::no_limit) > year_9999) {
    throw base::usage_error(fmt::format("{} is {}", epoch_variable, base::quote(*given)),
                            "set it to a number of seconds since 1970");
  }
  return given.value_or(std::to_string(std::time(nullptr)));
}

class Build {
public:
  Build(const Options& options, base::Reporter& reporter)
      : options_(options), reporter_(reporter), recorder_(reporter),
        memo_(options.cache / cache::memo_folder), store_(options.cache, reporter),
        timeline_(options.trace) {}

  Result run() {
    Result result;
    try {
      result.receipt = make();
    } catch (const base::Error& error) {
      result.error = error;
    } catch (const std::exception& error) {
      result.error = base::failure(error.what());
    }
    if (result.error) {
      result.receipt = describe_build(project_, options_, made_);
    }
    timings_.emplace_back("total", timeline_.now_ms());
    describe_run(result.receipt, timeline_.counts(), timings_, result.error);
    result.trace = options_.trace ? timeline_.trace() : "";
    return result;
  }

private:
  void end_phase(std::string_view name) {
    const double now = timeline_.now_ms();
    timings_.emplace_back(name, now - std::exchange(phase_start_ms_, now));
  }

  base::Json make() {
    prepare();
    const auto cache_cap = cache::max_size();
    std::optional<Settled> settled;
    if (!options_.shard && !options_.locked && !options_.remote_write) {
      auto receipt = settled.emplace(project_, options_, memo_).recall(reporter_);
      end_phase("check");
      if (receipt) {
        return std::move(*receipt);
      }
    }
    if (options_.remote_cache) {
      remote_.emplace(*options_.remote_cache, options_.remote_write, reporter_);
    }
    for (int pass = 1; !try_pass(pass); ++pass) {
    }
    auto receipt = describe_build(project_, options_, made_);
    if (settled && repeatable_) {
      settled->remember(as_repeated(receipt), recorder_.messages(), index_, outputs_);
    }
    store_.finish(cache_cap);
    end_phase("write");
    return receipt;
  }

  void prepare() {
    project_.recipe = recipe::load(options_.recipe);
    if (project_.recipe.package.name.empty()) {
      throw base::usage_error("the recipe has no [package], so there is nothing to build",
                              "for its [uses], see 'cupack lock' and 'cupack sync'");
    }
    end_phase("recipe");
    std::optional<base::Error> why_no_toolchain;
    find_toolchain(project_, options_, memo_, reporter_, why_no_toolchain);
    end_phase("toolchain");
    plan_items(project_, options_, why_no_toolchain, reporter_);
    epoch_ = choose_epoch();
    if (options_.locked) {
      locked_.emplace(*options_.locked);
      locked_->check_plan(planned_lock(project_, options_), *project_.paths, index_);
    }
    end_phase("plan");
  }

  std::optional<base::Error> compile(Assembly& assembly) {
    const auto& paths = *project_.paths;
    StepCache cache(store_, remote_ ? &*remote_ : nullptr, index_, paths, epoch_);
    Planner planner(*project_.toolchain, options_.engine, paths, index_, memo_, recorder_);
    Slots slots(options_.jobs, os::available_memory() / 10 * 9, os::Jobserver::connect());
    History history(memo_, project_.recipe.package.name);
    if (!diagnostics_) {
      diagnostics_.emplace(paths, recorder_);
    }
    Engine engine{options_, *project_.toolchain, paths,     index_,   planner, cache, slots,
                  history,  *diagnostics_,       timeline_, reporter_};
    auto error = run_jobs(engine, project_, assembly);
    history.save();
    assembly.add_inputs(cache);
    repeatable_ = !assembly.dropped_a_compiled_module() &&
                  !cache.depends_on_the_clock(base::variable(epoch_variable));
    return error;
  }

  /// Rows that an earlier pass built are still news.
  void take_rows(Assembly& assembly) {
    auto rows = assembly.take_rows();
    for (std::size_t i = 0; rows.size() == made_.rows.size() && i < rows.size(); ++i) {
      if (rows[i].status == Status::cached && made_.rows[i].status == Status::built) {
        rows[i].status = Status::built;
        rows[i].reason = made_.rows[i].reason;
        rows[i].elapsed_ms += made_.rows[i].elapsed_ms;
      }
    }
    made_.rows = std::move(rows);
    made_.watched_files = assembly.watched().files();
    made_.watched_folders = assembly.watched().folders();
  }

  /// Returns false if an input changed meanwhile: a package must come from one state of its
  /// sources.
  bool try_pass(int pass) {
    Assembly assembly(project_, options_, index_, recorder_);
    std::optional<base::Error> error;
    try {
      assembly.add_copies();
      error = project_.toolchain ? compile(assembly) : std::nullopt;
    } catch (const base::Error& cause) {
      error = cause;
    }
    take_rows(assembly);
    end_phase("compile");
    base::throw_if_interrupted();
    if (error) {
      throw base::Error(*error);
    }
    if (const auto changed = index_.refresh(); !changed.empty()) {
      const auto name = base::quote(project_.paths->name_of(changed.front()));
      if (constexpr int most_passes = 4; pass == most_passes) {
        throw base::failure(name + " keeps changing while the build runs",
                            "build when nothing is writing to the sources");
      }
      reporter_.note(name + " changed during the build; bringing it up to date");
      return false;
    }
    if (!options_.shard) {
      write(assembly);
    }
    return true;
  }

  void write(Assembly& assembly) {
    if (locked_) {
      locked_->check(assembly.lock());
    }
    const auto& manifest = made_.manifest.emplace(assembly.finish());
    if (options_.flat) {
      outputs_ = write_flat(*options_.flat, options_.tree, manifest, project_);
    }
    outputs_.push_back(options_.tree / package::manifest_path(manifest.name));
    outputs_.push_back(options_.tree / package::signature_path(manifest.name));
    for (const auto& file : manifest.files) {
      outputs_.push_back(options_.tree / file.first);
    }
  }

  const Options& options_;
  base::Reporter& reporter_;
  Recorder recorder_;
  base::Memo memo_;
  cache::Store store_;
  std::optional<cache::Remote> remote_;
  Timeline timeline_;
  Timings timings_;
  double phase_start_ms_ = 0;

  Project project_;
  std::string epoch_;
  std::optional<Locked> locked_;
  FileIndex index_;
  std::optional<Diagnostics> diagnostics_;
  Made made_;
  std::vector<base::Path> outputs_;
  bool repeatable_ = true;
};

} // namespace

Result build(const Options& options, base::Reporter& reporter) {
  return Build(options, reporter).run();
}

Result never_started(const base::Error& error) {
  Result result{.receipt = describe_build({}, {}, {}), .error = error};
  describe_run(result.receipt, {}, {}, error);
  return result;
}

} // namespace cupack::compile
