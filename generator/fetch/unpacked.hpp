#pragma once

#include "archive/unpack.hpp"
#include "base/reporter.hpp"

// The user's folders of unpacked downloads. Each is named by a digest of what went into it, appears
// whole or not at all, and never changes, so any number of builds may read it without a lock.
namespace cupack::fetch {

/// Whether a folder that is there already is compared with its record, and replaced if it differs.
enum class Recheck : std::uint8_t { no, yes };

/// `kind`, such as "toolkits", in the user's data folder. A usage Error if there is no home.
base::Path data_folder(std::string_view kind);

/// Makes the contents within a scratch folder, and returns the folder that holds them.
using Fill = std::function<base::Path(const base::Path& scratch)>;

/// Calls `fill` unless `folder` is there. Others who want the same folder wait, and then find it.
void provide_folder(const base::Path& folder, Recheck recheck, const Fill& fill,
                    base::Reporter& reporter);
void remove_folder(const base::Path& folder);

/// archive::unpack, with `name` in its errors.
base::Path unpack_download(const base::Path& file, std::string_view name, const base::Path& folder,
                           const archive::UnpackOptions& options = {});

} // namespace cupack::fetch
