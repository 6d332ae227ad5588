#pragma once

#include "compile/exec/plan_executor.hpp"

#include <condition_variable>
// Files, a cache and tools that live in memory, for testing the executor.
namespace cupack::compile {

class MemoryFiles : public FileView {
public:
  void write(const std::string& name, const std::string& text) {
    const std::lock_guard lock(mutex_);
    texts_[name] = text;
    changed_at_[name] = ++clock_;
  }
  std::optional<std::string> text(const std::string& name) {
    const std::lock_guard lock(mutex_);
    return texts_.contains(name) ? std::optional(texts_[name]) : std::nullopt;
  }

  std::string examine(const PortablePath& path, Aspect aspect) override {
    const auto found = text(path.text());
    return !found ? "" : aspect == Aspect::contents ? base::Sha256::of(*found).hex() : "file";
  }
  void note_change(const PortablePath& path) override { changes_noted.push_back(path.text()); }
  Moment now() override {
    const std::lock_guard lock(mutex_);
    return {++clock_};
  }
  bool unchanged_since(const PortablePath& path, const Moment& start) override {
    const std::lock_guard lock(mutex_);
    return changed_at_[path.text()] < start.order;
  }

  base::Strings changes_noted;

private:
  std::mutex mutex_;
  std::uint64_t clock_ = 0;
  std::map<std::string, std::string> texts_;
  std::map<std::string, std::uint64_t> changed_at_;
};

class MemoryCache : public StepCache {
public:
  cache::Entry records(const base::Sha256& key, Tier tier) override {
    const std::lock_guard lock(mutex_);
    auto& entries = tier == Tier::local ? local : remote;
    remote_requests += tier == Tier::remote ? 1 : 0;
    return entries.contains(key) ? entries[key] : cache::Entry();
  }
  void note_hit(const base::Sha256& key, const cache::Record& record, Tier /*tier*/) override {
    add(key, record);
  }
  void add(const base::Sha256& key, const cache::Record& record) override {
    const std::lock_guard lock(mutex_);
    cache::add_record(local[key], record);
  }
  std::optional<std::string> blob(const base::Sha256& digest) override {
    const std::lock_guard lock(mutex_);
    return blobs.contains(digest) ? std::optional(blobs[digest]) : std::nullopt;
  }
  base::Sha256 add_blob(std::string_view bytes) override {
    const std::lock_guard lock(mutex_);
    return blobs.insert_or_assign(base::Sha256::of(bytes), bytes).first->first;
  }
  std::unique_ptr<Lock> lock(const base::Sha256& name) override {
    std::unique_lock lock(mutex_);
    auto& named = locks_[name];
    ++lock_requests;
    lock_requested_.notify_all();
    lock.unlock();
    return std::make_unique<Held>(named);
  }

  void wait_for_lock_requests(int count) {
    std::unique_lock lock(mutex_);
    lock_requested_.wait(lock, [&] { return lock_requests >= count; });
  }

  std::map<base::Sha256, cache::Entry> local;
  std::map<base::Sha256, cache::Entry> remote;
  std::map<base::Sha256, std::string> blobs;
  int remote_requests = 0;
  int lock_requests = 0;

private:
  struct Held : Lock {
    explicit Held(std::mutex& mutex) : guard(mutex) {}
    std::lock_guard<std::mutex> guard;
  };

  std::mutex mutex_;
  std::condition_variable lock_requested_;
  std::map<base::Sha256, std::mutex> locks_;
};

/// The preprocessor gives "first/v.h", or else "second/v.h", with lines that begin "//" left blank.
/// Every other tool gives "tool(its input)" on one line. cicc warns of "odd" and refuses "bad".
class MemoryTools : public ToolRunner {
public:
  explicit MemoryTools(MemoryFiles& files) : files_(files) {}

  bool can_observe() override { return observed; }
  std::unique_ptr<Workspace> open_workspace(const Plan& /*plan*/, const JobTag& /*tag*/) override {
    return std::make_unique<Folder>(*this);
  }

  /// The tools that ran since the last call.
  std::string take_log() {
    const std::lock_guard lock(mutex_);
    return base::join(std::exchange(log_, {}), " ");
  }

  /// Called when a tool has read its inputs, and has not yet ended.
  std::function<void(Tool)> meanwhile = [](Tool) {};
  TimeMacros time_macros;
  bool observed = true;

private:
  class Folder : public Workspace {
  public:
    explicit Folder(MemoryTools& tools) : tools_(tools) {}

    void write(const std::string& name, std::string_view bytes) override { scratch_[name] = bytes; }
    void link(const std::string& name, const base::Path& file) override { scratch_[name] = file; }
    ToolResult run(const Step& step) override {
      auto result = step.tool == Tool::preprocess ? tools_.preprocess(step) : compile(step);
      for (const auto& [name, bytes] : result.outputs) {
        write(name, bytes);
      }
      result.elapsed_ms = 1;
      tools_.meanwhile(step.tool);
      const std::lock_guard lock(tools_.mutex_);
      tools_.log_.emplace_back(name_of(step.tool));
      return result;
    }

  private:
    ToolResult compile(const Step& step) {
      const auto& input = scratch_.at(step.inputs.at(0));
      if (step.tool == Tool::cicc && base::contains(input, "bad")) {
        return {std::make_exception_ptr(CompileError(base::failure("cicc failed"))), "error: bad"};
      }
      const auto odd = step.tool == Tool::cicc ? input.find("odd") : std::string::npos;
      return {.diagnostics = odd != std::string::npos ? "odd at " + std::to_string(odd) : "",
              .outputs = {{step.outputs.at(0), std::string(name_of(step.tool)) + '(' +
                                                   base::replace_all(input, "\n", "") + ')'}}};
    }

    MemoryTools& tools_;
    std::map<std::string, std::string> scratch_;
  };

  ToolResult preprocess(const Step& step) {
    FileAccesses accesses{.observed = observed, .time_macros = time_macros};
    std::string text;
    for (const char* name : {"first/v.h", "second/v.h"}) {
      const auto header = files_.text(name);
      const auto path = PortablePath::in_recipe(name);
      if (observed) {
        accesses.accesses.push_back({path, Aspect::type, header ? "file" : ""});
      }
      if (header) {
        accesses.accesses.push_back({path, Aspect::contents, std::nullopt, true});
        for (const auto line : base::lines(*header)) {
          text.append(line.starts_with("//") ? "" : line).append("\n");
        }
        break;
      }
    }
    return {.outputs = {{step.outputs.at(0), text}}, .accesses = std::move(accesses)};
  }

  MemoryFiles& files_;
  std::mutex mutex_;
  base::Strings log_;
};

} // namespace cupack::compile
