#pragma once

#include "release/index.hpp"

namespace cupack::release {

/// One package with an authentic manifest, and the trees and archives that hold its files.
class Source {
public:
  /// A tree or an archive that holds some of the package's parts.
  struct Container {
    base::Path path{};
    std::string label{}; ///< What messages call it.
    bool is_tree = false;
    std::optional<package::Parts> claimed{}; ///< What an index says that it holds.
  };

  /// `path` is a PACKAGE: a tree, an archive, or an index with its archives beside it.
  static Source open(const base::Path& path, const package::Trust& trust);

  /// One or more archives of one build, which `index`, if given, must describe.
  static Source open_archives(std::vector<Container> containers, const Index* index,
                              const package::Trust& trust);

  /// Adds more parts. Refuses those of another build.
  void join(Source other);

  const package::SignedManifest& head() const { return head_; }
  const package::Manifest& manifest() const { return head_.manifest; }
  /// The root, if this is just one tree.
  std::optional<base::Path> tree() const;

  /// Checks every file, and returns the parts that are there.
  package::Parts verify() const;
  /// Writes the files of the `wanted` parts below `folder`, checking them on the way. Returns all
  /// the parts that are there, wanted or not. After an Error, `folder` must be thrown away.
  package::Parts extract(const package::Parts& wanted, const base::Path& folder) const;
  /// Writes the manifest and any signature below `folder`.
  void extract_manifest(const base::Path& folder) const;

private:
  Source() = default;
  package::Parts read(const package::Parts& wanted, const std::optional<base::Path>& folder) const;
  package::Parts read_container(const Container& container, const package::Parts& wanted,
                                const std::optional<base::Path>& folder) const;

  package::SignedManifest head_;
  std::vector<Container> containers_;
};

/// One Source for each manifest among `paths`, in the order of first mention.
std::vector<Source> open_builds(const std::vector<base::Path>& paths, const package::Trust& trust);
/// One Source for each package name among `paths`. Two builds of one package are an Error.
std::vector<Source> open_sources(const std::vector<base::Path>& paths, const package::Trust& trust);

} // namespace cupack::release
