#pragma once

#include "base/files.hpp"

namespace cupack::toolchain {

constexpr const char* python_variable = "CUPACK_PYTHON";

struct PythonFolders {
  base::Path headers{}; ///< Where Python.h belongs.
  base::Path package{};
};

/// Asks `interpreter`, else python_variable's, else python3. `package` is found without being
/// imported, and may be empty. One that is not installed is an Error of kind `failed`.
PythonFolders ask_python(const std::optional<std::string>& interpreter, const std::string& package);

} // namespace cupack::toolchain
