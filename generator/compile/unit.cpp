// Steps pass digests to one another, not files. A step's key is made of its command and its inputs'
// digests, so a chain of hits reads a few small entries and one blob, and a step whose input came
// out unchanged is a hit however that input was made. Files reach the disk only for a step that
// must run.
//
// Preprocessed text is a megabyte for the smallest kernel and quick to make, so only its digests
// are kept: if cicc misses after the preprocess hit, the preprocess runs again.

#include "compile/unit.hpp"

#include "base/format.hpp"
#include "base/parallel.hpp"
#include "compile/preprocessed.hpp"

#include <algorithm>
#include <fcntl.h>
#include <numeric>
#include <unistd.h>

namespace cupack::compile {
namespace {

/// Change it when the same key would stand for other bytes.
constexpr std::string_view key_format = "cupack step 1";

std::string loose_name(const std::string& name) { return name + " without layout"; }

bool links_only(const Plan& plan) {
  return std::none_of(plan.steps.begin(), plan.steps.end(), [](const Step& step) {
    return step.reads_source && step.tool != Tool::link;
  });
}

void overwrite(const base::Path& path, std::string_view bytes) {
  // A new file: ext4 sends one that was truncated to the disk as it is closed.
  ::unlink(path.c_str());
  base::write_all(base::open_file(path, O_WRONLY | O_CREAT | O_EXCL), bytes, path);
}

} // namespace

void Story::add(const Story& other) {
  if (reason.empty() || (other.compiled && !compiled && !other.reason.empty())) {
    reason = other.reason;
  }
  compiled = compiled || other.compiled;
  remote = remote || other.remote;
  elapsed_ms += other.elapsed_ms;
  inputs_hash =
      base::Sha256Hasher().update(inputs_hash.view()).update(other.inputs_hash.view()).finish();
  conditions.insert(other.conditions.begin(), other.conditions.end());
}

Unit::Unit(Engine& engine, Plan plan, Owner owner, const base::Strings& settings, Story& story,
           const std::vector<Given>& given)
    : engine_(engine), plan_(std::move(plan)), owner_(std::move(owner)),
      settings_(engine.toolchain.facts.identity.hex()), outer_story_(story),
      states_(plan_.steps.size()) {
  for (const auto* words : {&settings, &std::as_const(plan_.salt)}) {
    for (const auto& word : *words) {
      settings_ += '\n' + base::printable(word);
    }
  }
  for (const auto& file : given) {
    files_[file.name] = {.given = file.path, .digest = file.digest, .loose = file.digest};
  }
  for (std::size_t i = 0; i < plan_.steps.size(); ++i) {
    recipes_.push_back(recipe_of(plan_.steps[i]));
    for (const auto& name : plan_.steps[i].outputs) {
      files_[name].maker = i;
    }
  }
}

Unit::~Unit() { outer_story_.add(story_); }

Sha256 Unit::recipe_of(const Step& step) const {
  auto command = engine_.paths.hide_in_flags(step.arguments);
  command.front().clear(); // The program is known by its digest.
  base::append(command, engine_.paths.hide_in_flags(step.response_file));
  base::Sha256Hasher hasher;
  hasher.field(key_format).field(engine_.toolchain.facts.identity.view()).field(name_of(step.tool));
  return hasher.fields(command).fields(step.outputs).fields(plan_.salt).finish();
}

bool Unit::may_ignore_layout(const Step& step) const {
  // The host stub that cicc also writes holds line numbers.
  return step.tool == Tool::cicc && !plan_.keeps_lines && step.outputs.size() == 1 &&
         step.outputs[0].ends_with(".ptx");
}

Sha256 Unit::key_of(const Step& step, bool loose) {
  base::Sha256Hasher hasher;
  hasher.update(recipes_[&step - plan_.steps.data()].view());
  const std::lock_guard lock(mutex_);
  for (const auto& name : step.inputs) {
    const File& file = files_.at(name);
    hasher.field(name).update((loose ? file.loose : file.digest).view());
  }
  return hasher.finish();
}

const base::Path& Unit::scratch() {
  const std::lock_guard lock(mutex_);
  if (!scratch_folder_) {
    scratch_ = std::filesystem::canonical(scratch_folder_.emplace().path());
  }
  return scratch_;
}

void Unit::note_miss(const std::optional<std::string>& broken) {
  const auto past = engine_.history.of(owner_.label);
  const std::lock_guard lock(mutex_);
  if (story_.reason.empty()) {
    const auto* otherwise = past.settings.empty() ? "it was not built before"
                            : links_only(plan_)   ? "what it links is new"
                                                  : "it is not in the cache";
    story_.reason = describe_change(past.settings, settings_).value_or(broken.value_or(otherwise));
  }
}

void Unit::accept(const Step& step, const cache::Record& record, bool on_disk) {
  engine_.diagnostics.show(record.diagnostics, owner_.source);
  const std::lock_guard lock(mutex_);
  for (const auto& name : step.outputs) {
    File& file = files_.at(name);
    const bool kept = record.outputs.contains(name);
    file.digest = (kept ? record.outputs : record.digests).at(name);
    const auto loose = record.digests.find(loose_name(name));
    file.loose = loose != record.digests.end() ? loose->second : file.digest;
    file.on_disk = on_disk;
  }
  story_.conditions.insert(record.conditions.begin(), record.conditions.end());
}

bool Unit::look_up(std::size_t index) {
  const Step& step = plan_.steps[index];
  const bool ask_remote = !std::exchange(states_[index].asked_remote, true);
  const auto exact = key_of(step, false);
  const auto loose = key_of(step, may_ignore_layout(step));
  auto found = engine_.cache.find(loose, ask_remote);
  if (!found.record && loose != exact) {
    found = engine_.cache.find(exact, ask_remote);
  }
  const auto has = [&](const std::string& name) {
    return found.record->outputs.contains(name) ||
           (name != plan_.result && found.record->digests.contains(name));
  };
  bool usable = found.record && std::all_of(step.outputs.begin(), step.outputs.end(), has);
  if (usable && base::contains(step.outputs, plan_.result)) {
    product_ = engine_.cache.blob(found.record->outputs.at(plan_.result));
    usable = product_.has_value();
  }
  if (!usable) {
    note_miss(found.broken);
    return false;
  }
  accept(step, *found.record, false);
  const std::lock_guard lock(mutex_);
  story_.remote = story_.remote || found.remote;
  return true;
}

void Unit::fetch(const std::string& name) {
  File& file = files_.at(name);
  const base::Path path = scratch() / name;
  if (!file.maker) {
    if (!std::exchange(file.on_disk, true)) {
      std::filesystem::create_hard_link(file.given, path);
    }
    return;
  }
  const std::lock_guard lock(states_[*file.maker].mutex);
  if (file.on_disk) {
    return;
  }
  const bool kept = plan_.steps[*file.maker].tool != Tool::preprocess;
  if (const auto bytes = kept ? engine_.cache.blob(file.digest) : std::nullopt) {
    overwrite(path, *bytes);
    file.on_disk = true;
  } else {
    run(*file.maker);
  }
}

void Unit::keep_output(const Step& step, const std::string& name, cache::Record& record) {
  const base::Path path = scratch() / name;
  auto bytes = base::read_file(path);
  if (step.tool == Tool::preprocess) {
    if (!plan_.located) {
      bytes = with_portable_markers(bytes, engine_.paths);
      overwrite(path, bytes);
    }
    const auto digests = digest_text(bytes);
    record.digests[name] = digests.exact;
    record.digests[loose_name(name)] = digests.loose;
    return;
  }
  if (step.tool == Tool::cicc && name.ends_with(".ptx") && plan_.keeps_lines && !plan_.located) {
    bytes = with_portable_file_directives(bytes, scratch().native());
    overwrite(path, bytes);
  }
  record.outputs[name] = engine_.cache.add_blob(bytes);
  if (name == plan_.result) {
    product_ = std::move(bytes);
  }
}

void Unit::run(std::size_t index) {
  const Step& step = plan_.steps[index];
  for (const auto& name : step.inputs) {
    fetch(name);
  }
  // Only now: an input that had to be made again need not be what it was.
  const auto exact = key_of(step, false);
  const auto loose = key_of(step, may_ignore_layout(step));
  auto ran = run_step(engine_, plan_, step, scratch(), owner_);
  cache::Record record{.diagnostics = std::move(ran.diagnostics)};
  for (const auto& name : step.outputs) {
    keep_output(step, name, record);
  }
  if (ran.discovery) {
    record.conditions = {engine_.cache.add_conditions(std::move(ran.discovery->own)),
                         engine_.cache.add_conditions(std::move(ran.discovery->shared))};
  }
  if (!ran.discovery || ran.discovery->steady) {
    // Messages hold line numbers, so they may be replayed only for the exact text.
    engine_.cache.add(record.diagnostics.empty() ? loose : exact, record);
  }
  accept(step, record, true);
  const std::lock_guard lock(mutex_);
  story_.compiled = story_.compiled || step.tool != Tool::preprocess;
  story_.elapsed_ms += ran.elapsed_ms;
  peak_bytes_ = std::max(peak_bytes_, ran.peak_bytes);
}

bool Unit::resolve(std::size_t index, bool may_run) {
  State& state = states_[index];
  const std::lock_guard lock(state.mutex);
  if (state.resolved) {
    return true;
  }
  std::vector<std::size_t> makers;
  for (const auto& name : plan_.steps[index].inputs) {
    const auto maker = files_.at(name).maker;
    if (maker && std::find(makers.begin(), makers.end(), *maker) == makers.end()) {
      makers.push_back(*maker);
    }
  }
  // A host object's targets compile side by side.
  std::atomic<bool> ready = true;
  base::parallel_for(makers.size(), may_run ? engine_.options.jobs : 1, [&](std::size_t i) {
    if (!resolve(makers[i], may_run)) {
      ready = false;
    }
  });
  state.resolved = ready && look_up(index);
  if (!state.resolved && may_run) {
    run(index);
    state.resolved = true;
  }
  return state.resolved;
}

/// Whoever else is making this goes first, and their results are then ours.
void Unit::take_turn() {
  base::Sha256Hasher whole;
  bool needs_ptx = false;
  for (std::size_t i = 0; i < recipes_.size(); ++i) {
    whole.update(recipes_[i].view());
    needs_ptx = needs_ptx || (plan_.steps[i].tool == Tool::cicc && !states_[i].resolved);
  }
  locks_.push_back(engine_.cache.lock(whole.finish()));
  // Units that differ only after cicc, as sm_90 and compute_90 do, begin with the same step.
  if (needs_ptx) {
    locks_.push_back(engine_.cache.lock(recipes_.front()));
  }
}

void Unit::complete(const std::vector<std::size_t>& steps) {
  const auto resolve_all = [&](bool may_run) {
    return std::all_of(steps.rbegin(), steps.rend(),
                       [&](std::size_t step) { return resolve(step, may_run); });
  };
  engine_.slots.throw_if_cancelled();
  if (resolve_all(false)) {
    return;
  }
  if (engine_.options.cache_only && !links_only(plan_)) {
    throw Rejected();
  }
  if (locks_.empty()) {
    take_turn();
  }
  if (!owner_.source.empty()) {
    engine_.index.at(engine_.paths.path_of(engine_.paths.name_of(owner_.source)));
  }
  resolve_all(true);
}

std::optional<Sha256> Unit::preprocess() {
  const Step& first = plan_.steps.front();
  if (first.tool != Tool::preprocess) {
    return std::nullopt;
  }
  complete({0});
  const File& text = files_.at(first.outputs.front());
  return plan_.keeps_lines ? text.digest : text.loose;
}

std::string Unit::product() {
  std::vector<std::size_t> all(plan_.steps.size());
  std::iota(all.begin(), all.end(), 0);
  complete(all);

  base::Sha256Hasher inputs;
  for (const auto& step : plan_.steps) {
    inputs.update(key_of(step, false).view());
  }
  for (const auto& condition : story_.conditions) {
    inputs.update(condition.view());
  }
  story_.inputs_hash = inputs.finish();
  if (story_.elapsed_ms == 0) {
    story_.reason.clear();
  }
  engine_.history.record(owner_.label, {story_.compiled ? story_.elapsed_ms : 0,
                                        story_.compiled ? peak_bytes_ : 0, settings_});
  locks_.clear();
  return std::move(product_).value();
}

} // namespace cupack::compile
