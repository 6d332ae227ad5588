#pragma once

#include "support/manifests.hpp"
#include "tree/writer.hpp"

namespace cupack::test {

/// Writes the package tree for a manifest from manifests.hpp. Returns its complete manifest.
inline package::Manifest write_tree(const base::Path& root, const package::Manifest& manifest,
                                    package::InputsLock inputs = {}) {
  tree::TreeWriter writer(root, manifest.name);
  for (const auto& [path, file] : manifest.files) {
    writer.add(path, file.part, path);
  }
  inputs.targets = manifest.targets();
  return writer.commit(manifest, inputs);
}

} // namespace cupack::test
