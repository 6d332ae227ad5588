#pragma once

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/reporter.hpp"
#include "base/text.hpp"

namespace cupack::base {

/// For a sync that fails once a change can be seen. The command has then done its job, and failing
/// would say that it had not.
inline void warn_of_failed_sync(const Error& error, Reporter& reporter) {
  reporter.warning("the change is made, but may not outlast a power cut: " + error.message());
}

/// The last step of a change in `folder`.
inline void sync_or_warn(const Path& folder, Reporter& reporter) {
  try {
    sync_path(folder);
  } catch (const Error& error) {
    warn_of_failed_sync(error, reporter);
  }
}

} // namespace cupack::base
