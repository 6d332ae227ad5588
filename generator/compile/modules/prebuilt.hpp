#pragma once

#include "base/error.hpp"
#include "base/reporter.hpp"
#include "compile/inputs/file_index.hpp"
#include "image_info/device_code.hpp"
#include "recipe/recipe.hpp"

namespace cupack::compile {

struct PrebuiltFile {
  base::Path path{};
  PortablePath name; ///< For inputs.lock.
  std::string bytes{};
  base::Sha256 digest{};
};

/// The file that the module's variable names, or else its path. Nothing if there is none. One that
/// does not match `sha256` is an Error of kind `untrusted`.
std::optional<PrebuiltFile> read_prebuilt(const recipe::Module& module, FileIndex& index,
                                          base::Reporter& reporter);

struct PrebuiltContents {
  package::ModuleKind kind{};
  std::vector<image_info::Entry> entries{}; ///< One for each target; none for a library.
};

/// By the file's contents. An Error if they are unusable, or not what the recipe says of them.
PrebuiltContents classify_prebuilt(const recipe::Module& module, const PrebuiltFile& file);

/// For a module whose file is not there.
base::Error missing_prebuilt(const recipe::Module& module);

} // namespace cupack::compile
