#include "release/web_store.hpp"

#include "base/format.hpp"
#include "http/client.hpp"
#include "http/credentials.hpp"
#include "package/limits.hpp"

namespace cupack::release {
namespace {

constexpr int precondition_failed = 412;

bool is_absent(const http::Response& response) {
  return response.status == 404 || response.status == 410;
}

class WebStore : public Store {
public:
  explicit WebStore(const std::string& url)
      : url_(url), authorization_(http::authorization_for(url)),
        client_(http::HttpOptions().overridden_by_environment()) {}

  std::string describe(const ReleaseId& release) const override {
    return http::without_secrets(url_of(release.index_name));
  }

  std::optional<std::string> read_index(const ReleaseId& release) override {
    auto response = send(release.index_name, {.headers = {"Cache-Control: no-cache"},
                                              .limit = package::max_listing_bytes});
    if (!response.ok() && !is_absent(response)) {
      throw response.error("fetch");
    }
    return response.ok() ? std::optional(std::move(response.body)) : std::nullopt;
  }

  void download(const ReleaseId& /*release*/, const Blob& blob, const base::Path& to,
                const Progress& progress) override {
    const auto response =
        send(blob.name, {.save_to = to, .limit = blob.size, .progress = progress});
    if (!response.ok()) {
      throw response.error("fetch");
    }
  }

  bool upload(const ReleaseId& release, const Blob& blob, const base::Path& from, bool published,
              const Progress& progress) override {
    const auto probe = send(blob.name, {.method = http::Method::head});
    if (is_absent(probe)) {
      // On a server that honours this header, two publishers cannot both win.
      const auto response = send(blob.name, {.method = http::Method::put,
                                             .headers = {"If-None-Match: *"},
                                             .body_file = from,
                                             .progress = progress});
      if (response.ok()) {
        return true;
      }
      if (response.status != precondition_failed) {
        throw response.error("upload");
      }
    } else if (!probe.ok()) {
      throw probe.error("look for");
    }
    const auto size = base::parse_unsigned(probe.ok() ? probe.header("content-length") : "");
    const bool same = size && (published || size != blob.size)
                          ? size == blob.size
                          : has_same_bytes(release, blob, progress);
    if (!same) {
      throw already_published(http::without_secrets(url_of(blob.name)));
    }
    return false;
  }

private:
  std::string url_of(const std::string& name) const {
    return http::below(url_, http::escape(name));
  }

  http::Response send(const std::string& name, http::Request request) {
    request.url = url_of(name);
    request.authorization = authorization_;
    return client_.send(request);
  }

  bool has_same_bytes(const ReleaseId& release, const Blob& blob, const Progress& progress) {
    const base::TempFolder scratch;
    download(release, blob, scratch.path() / "theirs", progress);
    return base::Sha256::of_file(scratch.path() / "theirs") == blob.sha256;
  }

  std::string url_;
  std::string authorization_;
  http::HttpClient client_;
};

} // namespace

std::unique_ptr<Store> open_web_store(const std::string& url) {
  return std::make_unique<WebStore>(url);
}

} // namespace cupack::release
