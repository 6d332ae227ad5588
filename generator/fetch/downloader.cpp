#include "fetch/downloader.hpp"

#include "base/format.hpp"
#include "http/credentials.hpp"
#include "http/transfers.hpp"
#include "http/url.hpp"

#include <fcntl.h>

namespace cupack::fetch {
namespace {

constexpr std::uint64_t max_download_bytes = 8'000'000'000;
/// For a server that does not say the length, and so may never end.
constexpr std::uint64_t max_unannounced_bytes = 2'000'000'000;
constexpr std::uint64_t max_page_bytes = 32'000'000;

void copy_local(const base::Path& from, const base::Path& to) {
  if (!base::is_file(from)) {
    throw base::failure(fmt::format("there is no file {}", base::quote(from.native())),
                        "write the archive's URL, or its path relative to the recipe");
  }
  auto out = base::open_file(to, O_WRONLY | O_CREAT | O_EXCL);
  base::read_in_pieces(from, [&](std::string_view piece) { base::write_all(out, piece, to); });
  out.close(to);
}

} // namespace

Downloader::Downloader(bool offline, base::Reporter& reporter)
    : offline_(offline), reporter_(reporter),
      client_(http::HttpOptions().overridden_by_environment()) {}

void Downloader::require_network(std::string_view url) const {
  if (offline_) {
    throw base::failure(
        fmt::format("it is not on this machine, and an offline run does not ask {}",
                    base::quote(http::without_secrets(url))),
        "run 'cupack sync' with the network first, or name your own copy with --nvcc or "
        "--external");
  }
}

http::Response Downloader::send(http::Request request) {
  require_network(request.url);
  request.authorization = http::authorization_for(request.url);
  return client_.send(request);
}

std::optional<Page> Downloader::read_page(const std::string& url, const std::string& accept) {
  if (const auto folder = http::folder_named_by(url)) {
    auto text = base::read_file_if_present(base::Path(*folder) / "index.html", max_page_bytes);
    return text ? std::optional(Page{std::move(*text), url}) : std::nullopt;
  }
  auto response = send({.url = url, .headers = {"Accept: " + accept}, .limit = max_page_bytes});
  if (response.status == 404) {
    return std::nullopt;
  }
  if (!response.ok()) {
    throw response.error("fetch");
  }
  return Page{std::move(response.body), std::move(response.url)};
}

void Downloader::save(const Download& download, const base::Path& path,
                      const http::Progress& progress) {
  if (const auto local = http::folder_named_by(download.url)) {
    copy_local(*local, path); // So that what is unpacked is what was checked.
  } else if (const auto response = send({.url = download.url,
                                         .decode = !download.name.ends_with("gz"),
                                         .save_to = path,
                                         .limit = max_download_bytes,
                                         .unannounced_limit = max_unannounced_bytes,
                                         .progress = progress});
             !response.ok()) {
    throw response.error("fetch");
  }
  if (!download.sha256) {
    return;
  }
  if (const auto found = base::Sha256::of_file(path); found != *download.sha256) {
    throw base::untrusted(fmt::format("{} has the SHA-256 {}, and should have {}",
                                      base::quote(http::without_secrets(download.url)), found.hex(),
                                      download.sha256->hex()),
                          download.remedy_for_mismatch);
  }
}

std::vector<base::Path> Downloader::download(const std::vector<Download>& downloads,
                                             const base::Path& folder) {
  std::vector<base::Path> paths;
  std::vector<http::Transfer> transfers;
  for (const auto& download : downloads) {
    const auto& path = paths.emplace_back(folder / fmt::format("download-{}", paths.size()));
    transfers.push_back({download.name, download.size, [&, path](const http::Progress& progress) {
                           save(download, path, progress);
                           return !http::folder_named_by(download.url);
                         }});
  }
  http::run_transfers(transfers, "fetched", reporter_);
  return paths;
}

} // namespace cupack::fetch
