#pragma once

#include "compile/output/build_result.hpp"
#include "compile/output/message_log.hpp"

namespace cupack::compile {

/// The shortcut for a build with nothing to do. After a build it keeps a note of its inputs, and of
/// the stamp of every path that was read, missed or written. While none of that differs, the tree
/// is right and no file need be opened. When any does, contents decide as always.
class UpToDateCheck {
public:
  UpToDateCheck(const BuildInputs& inputs, const RunOptions& options, const base::Memo& memo);

  /// If the last build still stands: its result, as a repeat of it would give it. Its messages are
  /// shown again.
  std::optional<BuildResult> recall(base::Reporter& reporter) const;
  void remember(const BuildResult& result, const std::vector<Message>& messages,
                const FileIndex& files, const std::vector<base::Path>& outputs) const;

private:
  /// Not for a build that has work to do even if the tree is right, such as uploading.
  bool enabled_;
  const base::Memo& memo_;
  std::string tree_;
  std::string fingerprint_;
};

} // namespace cupack::compile
