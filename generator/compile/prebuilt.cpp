#include "compile/prebuilt.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"

namespace cupack::compile {

std::optional<PrebuiltFile> read_prebuilt(const recipe::Module& module, const base::Path& root,
                                          FileIndex& index, base::Reporter& reporter) {
  const auto& prebuilt = *module.prebuilt;
  const auto exists = [&](const base::Path& path) {
    return index.at(path.string()).stamp().is_file();
  };
  PrebuiltFile file;
  if (const auto value = prebuilt.variable ? base::variable(*prebuilt.variable) : std::nullopt) {
    if (exists(base::absolute_path(*value))) {
      file = {base::absolute_path(*value), fmt::format("<prebuilt:{}>", module.name)};
    } else {
      reporter.warning(fmt::format("{} names {}, which is not a file{}", *prebuilt.variable,
                                   base::quote(*value),
                                   prebuilt.path ? "; using " + base::quote(*prebuilt.path) : ""));
    }
  }
  if (file.path.empty() && prebuilt.path && exists(root / *prebuilt.path)) {
    file = {root / *prebuilt.path, base::Path(*prebuilt.path).lexically_normal().string()};
  }
  if (file.path.empty()) {
    return std::nullopt;
  }
  file.bytes = base::read_file(file.path);
  file.digest = base::Sha256::of(file.bytes);
  if (prebuilt.sha256 && *prebuilt.sha256 != file.digest) {
    throw base::untrusted(fmt::format("{} has the SHA-256 {}, and the recipe pins {}",
                                      base::quote(file.path.string()), file.digest.hex(),
                                      prebuilt.sha256->hex()),
                          "fetch the file again, or change 'sha256' if the new one is meant");
  }
  return file;
}

base::Error missing_prebuilt(const recipe::Module& module) {
  const auto& [path, variable, pin] = *module.prebuilt;
  return base::failure(path ? fmt::format("its prebuilt file {} is not there", base::quote(*path))
                            : fmt::format("{} names no file", *variable),
                       variable ? fmt::format("set {} to the file's path", *variable)
                                : "the path is relative to the recipe");
}

} // namespace cupack::compile
