#include "release/open.hpp"

#include "release/linking_floors.hpp"

namespace cupack::release {
namespace {

package::OpenPackage open_as_listed(const Source& source) {
  if (const auto root = source.tree()) {
    return {*root, source.head(), source.verify()};
  }
  base::TempFolder folder;
  const base::Path root = folder.path();
  auto parts = source.extract(source.manifest().parts(), root);
  source.extract_manifest(root);
  return {root, source.head(), std::move(parts), std::move(folder)};
}

} // namespace

package::OpenPackage open_package(const base::Path& path, const package::Trust& trust,
                                  base::Reporter& reporter) {
  return package::again_if_replaced(
      [&] { return open_package(Source::open(path, trust, reporter)); });
}

package::OpenPackage open_package(const Source& source) {
  auto opened = open_as_listed(source);
  raise_linking_floors(opened);
  return opened;
}

Examined examine_package(const base::Path& path, base::Reporter& reporter) {
  return package::again_if_replaced([&]() -> Examined {
    const auto source = Source::open(path, package::Trust::anyone(), reporter);
    if (!may_understate_floors(source.manifest())) {
      return {source.manifest(), source.verify()};
    }
    auto opened = open_package(source);
    return {std::move(opened.head.manifest), std::move(opened.parts)};
  });
}

} // namespace cupack::release
