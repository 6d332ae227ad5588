#pragma once

#include "base/json.hpp"
#include "compile/file_index.hpp"
#include "compile/project.hpp"

namespace cupack::compile {

/// Passes messages on, and keeps those that a repeat of the build must show again.
class Recorder : public base::Reporter {
public:
  explicit Recorder(base::Reporter& next) : next_(next) {}

  void note(std::string_view message) override { next_.note(message); }
  void warning(std::string_view message) override;
  void verbatim(std::string_view text) override;
  void progress(std::size_t done, std::size_t total, std::string_view what) override {
    next_.progress(done, total, what);
  }
  void status(std::string_view line) override { next_.status(line); }

  const base::Json& messages() const { return messages_; }

private:
  base::Reporter& next_;
  std::mutex mutex_;
  base::Json messages_ = base::Json::array();
};

/// The shortcut for a build with nothing to do. After a build it notes all that was asked, and the
/// stamp of every path that was read, missed or written. While none of that differs, the tree is
/// right and no file need be opened; when any does, contents decide as always.
class Settled {
public:
  Settled(const Project& project, const Options& options, const base::Memo& memo);

  /// The last build's receipt, with its warnings shown again, if that build still stands.
  std::optional<base::Json> recall(base::Reporter& reporter) const;
  void remember(const base::Json& receipt, const base::Json& messages, const FileIndex& index,
                const std::vector<base::Path>& outputs) const;

private:
  const base::Memo& memo_;
  std::string tree_;
  std::string request_;
};

} // namespace cupack::compile
