#pragma once

#include "base/memo.hpp"
#include "compile/inputs/file_view.hpp"
#include "compile/inputs/path_map.hpp"
#include "compile/inputs/path_state.hpp"
#include "compile/inputs/text_traits.hpp"

#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>

namespace cupack::compile {

/// Of all variables but those in which a shell keeps its own state.
std::string digest_of_environment();

/// The input files on disk. Each is examined and hashed once. Every answer follows from the states
/// of paths that the index holds, so while those stay the same, all answers do. Thread-safe.
class FileIndex : public FileView {
public:
  class File {
  public:
    const std::string& path() const { return path_; }
    const PathState& state() const { return state_; }
    const base::Stamp& stamp() const { return state_.stamp; }
    /// Whether the names in this folder were asked for.
    bool was_listed() const { return listed_; }
    /// Nothing unless it is a regular file that can be read.
    const std::optional<base::Sha256>& digest();
    const TextTraits& traits();

  private:
    friend class FileIndex;

    const std::string& listing();

    const FileIndex* index_ = nullptr;
    std::string path_;
    PathState state_;
    std::uint64_t order_ = 0;
    std::once_flag examined_;
    std::once_flag read_;
    std::once_flag searched_;
    std::optional<base::Sha256> digest_;
    std::string summary_; ///< The answer to Aspect::contents, or for a folder to Aspect::listing.
    TextTraits traits_;
    std::atomic<bool> listed_ = false;
  };

  /// `memo` keeps the digests of large files, such as compilers, between builds. `tools_path` is
  /// the PATH that the tools run with.
  explicit FileIndex(const PathMap& paths, base::Memo memo = base::Memo(""),
                     std::string_view tools_path = "");

  const PathMap& paths() const { return paths_; }
  /// `path` is absolute.
  File& at(const std::string& path);
  /// What the tools' PATH gives for a bare name. Null if nothing.
  File* find_program(std::string_view name);
  /// Whether a search of that PATH would try this path.
  bool is_on_path(const base::Path& path) const;
  /// The answer to Aspect::real_path for a path that resolves to `real`.
  std::string real_path_answer(const PortablePath& path, std::string_view real) const;

  std::string examine(const PortablePath& path, Aspect aspect) override;
  Moment now() override { return {++order_, base::file_clock_ns()}; }
  bool unchanged_since(const PortablePath& path, const Moment& start) override;
  void note_change(const PortablePath& path) override;

  /// Returns the paths that have changed since they were examined or while a step ran, and forgets
  /// what it knew of them. Only while no other thread uses the index.
  base::Strings refresh();
  std::vector<const File*> files() const;
  /// Whether Aspect::environment was asked for.
  bool environment_counts() const { return environment_counts_; }

private:
  /// As realpath(), for an absolute path that exists.
  std::string resolve(std::string_view path, int links_left);

  const PathMap& paths_;
  base::Memo memo_;
  base::Strings local_folders_;
  std::vector<base::Path> tools_path_; ///< Absolute and normalised, each with a closing slash.
  std::atomic<bool> environment_counts_ = false;
  std::mutex mutex_;
  std::unordered_map<std::string, File> files_;
  std::unordered_map<std::string, std::string> real_folders_;
  base::Strings changed_during_steps_;
  std::set<std::string> ever_changed_during_steps_;
  std::atomic<std::uint64_t> order_ = 0;
};

} // namespace cupack::compile
