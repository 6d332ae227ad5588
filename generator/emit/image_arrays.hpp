#pragma once

#include "package/manifest.hpp"

// Device modules as plain C arrays, for a program that loads them with its own code.
namespace cupack::emit {

/// A module in one piece, as cuModuleLoadData takes it: the oldest target's text for a ptx module,
/// and otherwise one fatbin of all its images. `tree` holds the module's files.
std::string whole_module(const package::Module& module, const base::Path& tree);

struct ImageArray {
  std::string symbol{};
  std::string bytes{};  ///< Empty for a module that is absent.
  bool is_text = false; ///< Its size then counts a closing NUL.
};

/// The header and the source that are both named `stem`. They need nothing of cupack's.
std::string arrays_header(std::string_view stem, const std::vector<ImageArray>& arrays);
std::string arrays_source(std::string_view stem, const std::vector<ImageArray>& arrays);

} // namespace cupack::emit
