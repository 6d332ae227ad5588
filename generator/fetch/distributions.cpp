#include "fetch/distributions.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "package/version_order.hpp"

#include <algorithm>

namespace cupack::fetch {
namespace {

bool same_version(std::string_view a, std::string_view b) {
  return !package::is_older(a, b) && !package::is_older(b, a);
}

} // namespace

std::string version_of(const ListedFile& file) { return Distribution::parse(file.name)->version; }

std::string newest_versions(const std::vector<ListedFile>& files) {
  base::Strings versions;
  for (const auto& file : files) {
    if (!file.yanked) {
      versions.push_back(version_of(file));
    }
  }
  std::sort(versions.rbegin(), versions.rend(), package::is_older);
  versions.erase(std::unique(versions.begin(), versions.end()), versions.end());
  versions.resize(std::min<std::size_t>(versions.size(), 20));
  return versions.empty() ? "the index has no other version; see PIP_INDEX_URL"
                          : "the newest that the index has are " + base::join(versions, ", ");
}

bool is_plain_file_name(std::string_view name) {
  return !name.empty() && name.size() <= 200 && base::is_alnum(name.front()) &&
         std::all_of(name.begin(), name.end(), [](char c) {
           return base::is_alnum(c) || base::contains("._-+!", {&c, 1});
         });
}

std::optional<Distribution> Distribution::parse(std::string_view name) {
  for (const std::string_view ending : {".whl", ".tar.gz", ".zip"}) {
    if (!name.ends_with(ending) || !is_plain_file_name(name)) {
      continue;
    }
    const auto fields = base::split(name.substr(0, name.size() - ending.size()), "-");
    if (ending != ".whl" && fields.size() >= 2) {
      return Distribution{std::string(fields.back())};
    }
    // NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORMS
    if (fields.size() == 5 || fields.size() == 6) {
      const auto platforms = base::split(fields.back(), ".");
      return Distribution{std::string(fields[1]), {platforms.begin(), platforms.end()}};
    }
  }
  return std::nullopt;
}

bool Distribution::suits(std::string_view machine) const {
  return std::any_of(platforms.begin(), platforms.end(), [&](const std::string& platform) {
    return (platform.starts_with("manylinux") || platform.starts_with("linux")) &&
           platform.ends_with(fmt::format("_{}", machine));
  });
}

bool Wanted::matches(std::string_view other) const {
  // As for pip, "5.0" also means 5.0+cu130, and "5.0.*" also 5.0.post1.
  if (!base::contains(version, "+")) {
    other = other.substr(0, other.find('+'));
  }
  if (as_prefix) {
    other = other.substr(0, other.find(".post"));
  }
  if (same_version(version, other)) {
    return true;
  }
  const auto rest = other.substr(std::min(version.size(), other.size()));
  return as_prefix && other.starts_with(version) && rest.starts_with('.') &&
         rest.find_first_not_of("0123456789.") == std::string_view::npos;
}

std::vector<ListedFile> files_of_newest(const std::string& project, const Wanted& wanted,
                                        const std::vector<ListedFile>& files) {
  std::vector<ListedFile> chosen;
  const ListedFile* yanked = nullptr;
  for (const auto& file : files) {
    const auto version = version_of(file);
    if (!wanted.matches(version)) {
      continue;
    }
    if (file.yanked) {
      yanked = &file;
    } else if (chosen.empty() || package::is_older(version_of(chosen.front()), version)) {
      chosen = {file};
    } else if (same_version(version_of(chosen.front()), version)) {
      chosen.push_back(file);
    }
  }
  if (chosen.empty() && yanked != nullptr) {
    throw Unavailable(
        base::failure(fmt::format("{} {} was yanked by its publisher{}{}", project,
                                  version_of(*yanked), yanked->yanked->empty() ? "" : ": ",
                                  base::printable(yanked->yanked->substr(0, 300))),
                      "take another version; " + newest_versions(files)));
  }
  if (chosen.empty()) {
    throw Unavailable(base::failure(fmt::format("the index has no {} {}", project, wanted.version),
                                    newest_versions(files)));
  }
  return chosen;
}

std::optional<ListedFile> best_for(std::string_view machine, const std::vector<ListedFile>& files) {
  std::optional<ListedFile> best;
  int best_rank = 0;
  for (const auto& file : files) {
    const auto distribution = Distribution::parse(file.name).value();
    const int rank = distribution.suits(machine)                     ? 3
                     : base::contains(distribution.platforms, "any") ? 2
                     : distribution.is_wheel()                       ? 0
                                                                     : 1;
    if (rank > best_rank || (best && rank == best_rank && file.name > best->name)) {
      best = file;
      best_rank = rank;
    }
  }
  return best;
}

} // namespace cupack::fetch
