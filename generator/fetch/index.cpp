#include "fetch/index.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "http/url.hpp"

#include <algorithm>

namespace cupack::fetch {
namespace {

std::string index_url() {
  return std::string(
      base::trim(base::variable("PIP_INDEX_URL").value_or("https://pypi.org/simple")));
}

/// "https://user:password@host" of a URL.
std::string_view up_to_path(std::string_view url) {
  return url.substr(0, url.find('/', url.find("://") + 3));
}

/// Where a link leads from a page. A server's page cannot lead to a file of this machine.
std::string follow_link(const std::string& page, const std::string& link) {
  if (const auto folder = http::folder_named_by(page)) {
    if (http::scheme_of(link)) {
      return link;
    }
    const base::Path path = http::folder_named_by("file:///" + link).value().substr(1);
    return (*folder / path).string();
  }
  auto url = http::resolve(page, link);
  // As pip does, this sends the index's user and password for all the files on its host.
  const auto index = index_url();
  if (!http::folder_named_by(index) && !base::contains(up_to_path(url), "@") &&
      http::Origin::of(url) == http::Origin::of(index)) {
    url.replace(0, up_to_path(url).size(), up_to_path(index));
  }
  return url;
}

} // namespace

std::string normal_project_name(std::string_view name) {
  const auto words = base::split(name, "-_.");
  return base::lower(base::join({words.begin(), words.end()}, "-"));
}

const std::vector<ListedFile>& PackageIndex::files_of(const std::string& project) {
  if (const auto known = pages_.find(project); known != pages_.end()) {
    return known->second;
  }
  const auto url = http::below(index_url(), normal_project_name(project) + '/');
  const auto shown = base::quote(http::without_secrets(url));
  const auto page = downloader_.read_page(
      url, "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, "
           "text/html;q=0.1");
  Listing listing;
  try {
    listing = page ? read_listing(page->text) : Listing();
  } catch (const base::Error& error) {
    throw base::failure(fmt::format("cannot read {}: {}", shown, error.message()),
                        error.hint().empty() ? "see PIP_INDEX_URL" : error.hint());
  }
  if (listing.files.empty()) {
    throw base::failure(fmt::format("{} lists no files of {}", shown, project),
                        "check the project's name, and that PIP_INDEX_URL, if it is set, names a "
                        "package index: most end in /simple");
  }
  const auto start = listing.base_url ? follow_link(page->url, *listing.base_url) : page->url;
  for (auto& file : listing.files) {
    file.url = follow_link(start, file.url);
  }
  return pages_[project] = std::move(listing.files);
}

base::Sha256 PackageIndex::digest_of(const ListedFile& file) {
  if (file.sha256) {
    return *file.sha256;
  }
  if (!computed_digests_.contains(file.url)) {
    const base::TempFolder folder;
    computed_digests_[file.url] = base::Sha256::of_file(downloader_.download(
        {{.name = file.name, .url = file.url, .size = file.size}}, folder.path())[0]);
  }
  return computed_digests_[file.url];
}

FilesByMachine PackageIndex::pin(const std::map<std::string, Wanted>& projects) {
  std::map<std::string, std::vector<ListedFile>> releases;
  for (const auto& [project, wanted] : projects) {
    auto& files = releases[project] = files_of_newest(project, wanted, files_of(project));
    if (!best_for(this_machine(), files)) {
      throw base::failure(fmt::format("{} {} has no file for Linux on {}, or it was yanked",
                                      project, Distribution::parse(files.front().name)->version,
                                      this_machine()),
                          "take another version");
    }
  }
  FilesByMachine pinned;
  for (const auto& machine : pinned_machines()) {
    const auto serves_it = [&](const auto& release) {
      return best_for(machine, release.second).has_value();
    };
    if (!std::all_of(releases.begin(), releases.end(), serves_it)) {
      continue;
    }
    for (const auto& [project, files] : releases) {
      const auto file = best_for(machine, files).value();
      pinned[machine].push_back({normal_project_name(project), file.name, digest_of(file)});
    }
  }
  return pinned;
}

std::vector<Download> PackageIndex::locate(const std::vector<PinnedFile>& files,
                                           std::string_view pin_name) {
  const auto update = fmt::format("'cupack lock --update {}'", pin_name);
  std::vector<Download> downloads;
  for (const auto& pin : files) {
    const auto& listed = files_of(pin.project);
    const auto found = std::find_if(listed.begin(), listed.end(),
                                    [&](const ListedFile& file) { return file.name == pin.name; });
    if (found == listed.end()) {
      throw base::failure(fmt::format("the index no longer has {}", base::quote(pin.name)),
                          "name one that has it in PIP_INDEX_URL, or pin another with " + update);
    }
    if (found->yanked) {
      downloader_.reporter().warning(fmt::format(
          "{} is pinned, but its publisher has yanked it{}{}; choose another version, and run {}",
          pin.name, found->yanked->empty() ? "" : ": ",
          base::printable(found->yanked->substr(0, 300)), update));
    }
    downloads.push_back({pin.name, found->url, pin.sha256, found->size,
                         "the file was damaged or replaced: try another index in PIP_INDEX_URL, "
                         "or if you trust the new one, run " +
                             update});
  }
  return downloads;
}

} // namespace cupack::fetch
