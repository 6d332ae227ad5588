#pragma once

#include "base/error.hpp"
#include "fetch/listing.hpp"

// Choosing among the files of a Python project, by their names.
namespace cupack::fetch {

/// Whether it can be a file's name in a folder of ours, and be shown as it is.
bool is_plain_file_name(std::string_view name);

/// What a wheel's or a source archive's name says.
struct Distribution {
  std::string version{};
  base::Strings platforms{}; ///< None for a source archive.

  static std::optional<Distribution> parse(std::string_view name);
  bool is_wheel() const { return !platforms.empty(); }
  bool suits(std::string_view machine) const;
};

/// The versions that a request stands for.
struct Wanted {
  std::string version{};
  /// Whether "13.0" also means 13.0.2, as "13.0.*" does to pip, but for pre-releases.
  bool as_prefix = false;

  bool matches(std::string_view other) const;
};

/// The index answered, but lacks the wanted version or has yanked it.
struct Unavailable : base::Error {
  explicit Unavailable(base::Error error) : base::Error(std::move(error)) {}
};

/// Only for a file whose name Distribution::parse accepts.
std::string version_of(const ListedFile& file);

/// For a hint: which versions there are.
std::string newest_versions(const std::vector<ListedFile>& files);

/// The files of the newest wanted version, but for those that are yanked. Throws Unavailable.
std::vector<ListedFile> files_of_newest(const std::string& project, const Wanted& wanted,
                                        const std::vector<ListedFile>& files);

/// A wheel for that machine, else one for any, else a source archive. The choice does not depend on
/// the order of the list.
std::optional<ListedFile> best_for(std::string_view machine, const std::vector<ListedFile>& files);

} // namespace cupack::fetch
