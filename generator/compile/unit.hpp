#pragma once

#include "compile/tool_run.hpp"

#include <deque>

namespace cupack::compile {

/// How a result came about.
struct Story {
  bool compiled = false; ///< A step other than a preprocess ran.
  bool remote = false;   ///< Some of it came from the remote cache.
  std::string reason{};  ///< Why the cache did not have all of it.
  double elapsed_ms = 0;
  Sha256 inputs_hash{};
  std::set<Sha256> conditions{};

  /// Folds in the story of a further unit of the same result.
  void add(const Story& other);
};

/// Under --cache-only, in place of compiling.
struct Rejected : std::exception {};

/// A plan's steps, each taken from the cache or else run.
class Unit {
public:
  /// A file that another unit made.
  struct Given {
    std::string name;
    Sha256 digest;
    base::Path path;
  };

  /// `settings` are the flags to hold against the last build's when explaining a miss. The story is
  /// added to `story` however the unit ends.
  Unit(Engine& engine, Plan plan, Owner owner, const base::Strings& settings, Story& story,
       const std::vector<Given>& given = {});
  ~Unit();

  /// Goes only as far as the preprocessed text, and returns the digest that cicc's result depends
  /// on. Nothing under the nvcc engine.
  std::optional<Sha256> preprocess();
  /// The bytes of the plan's result.
  std::string product();

private:
  struct File {
    std::optional<std::size_t> maker{}; ///< The step; none for a given file.
    base::Path given{};
    Sha256 digest{};
    Sha256 loose{}; ///< Of preprocessed text without its layout; otherwise the same as `digest`.
    bool on_disk = false;
  };

  struct State {
    std::mutex mutex;
    bool resolved = false;
    bool asked_remote = false;
  };

  void complete(const std::vector<std::size_t>& steps);
  void take_turn();
  bool resolve(std::size_t step, bool may_run);
  bool look_up(std::size_t step);
  void run(std::size_t step);
  void fetch(const std::string& name);
  void keep_output(const Step& step, const std::string& name, cache::Record& record);
  void accept(const Step& step, const cache::Record& record, bool on_disk);
  void note_miss(const std::optional<std::string>& broken);

  Sha256 recipe_of(const Step& step) const;
  Sha256 key_of(const Step& step, bool loose);
  bool may_ignore_layout(const Step& step) const;
  const base::Path& scratch();

  Engine& engine_;
  Plan plan_;
  Owner owner_;
  std::string settings_;
  Story& outer_story_;
  std::vector<Sha256> recipes_; ///< By step: all of its key but the inputs.
  std::deque<State> states_;
  std::vector<std::optional<os::FileLock>> locks_;

  std::mutex mutex_; ///< For what follows.
  std::map<std::string, File> files_;
  std::optional<base::TempFolder> scratch_folder_;
  base::Path scratch_;
  std::optional<std::string> product_;
  Story story_;
  std::uint64_t peak_bytes_ = 0;
};

} // namespace cupack::compile
