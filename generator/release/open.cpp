#include "release/open.hpp"

namespace cupack::release {

package::OpenPackage open_package(const base::Path& path, const package::Trust& trust,
                                  base::Reporter& reporter) {
  return package::again_if_replaced(
      [&] { return open_package(Source::open(path, trust, reporter)); });
}

package::OpenPackage open_package(const Source& source) {
  if (const auto root = source.tree()) {
    return {*root, source.head(), source.verify()};
  }
  base::TempFolder folder;
  const base::Path root = folder.path();
  auto parts = source.extract(source.manifest().parts(), root);
  source.extract_manifest(root);
  return {root, source.head(), std::move(parts), std::move(folder)};
}

} // namespace cupack::release
