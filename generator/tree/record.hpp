#pragma once

#include "package/tree.hpp"

// An installed package with libraries has a record in its own folder of which of their parts were
// installed, since libraries' names are not its alone. cupack 1.0 neither writes nor updates it.
namespace cupack::tree {

/// By part: whether it was installed or left out. A part is not listed if that is unknown.
using Record = std::map<std::string, bool>;

std::string record_path(std::string_view name);

/// `manifest_text` ties a record to one build.
std::string write_record(const Record& record, const std::string& manifest_text);
/// Empty if it is another build's. Lines that say nothing known are passed over.
Record parse_record(std::string_view text, const std::string& manifest_text);
/// Empty if there is none, it cannot be read, or it is another build's.
Record read_record(const base::Path& root, const std::string& name,
                   const std::string& manifest_text);

} // namespace cupack::tree
