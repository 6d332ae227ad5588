// Two publishers must not each win some of a version's names, or neither could finish. So the files
// that both would send go first and one at a time, and whoever loses one stops. A conditional PUT
// says who won; since some servers ignore the condition, each is also read back after a wait.

#include "release/web_store.hpp"

#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "http/client.hpp"
#include "http/credentials.hpp"
#include "package/limits.hpp"
#include "release/file_names.hpp"
#include "release/transfers.hpp"

#include <algorithm>

namespace cupack::release {
namespace {

constexpr int precondition_failed = 412;
/// For an archive whose size no index gives, from a server that does not give it either.
constexpr std::uint64_t largest_unannounced_archive = 2'000'000'000;
/// Reading back a larger file than this costs more than comparing its size is likely to miss.
constexpr std::uint64_t largest_read_back = 16'000'000;

bool is_absent(const http::Response& response) {
  return response.status == 404 || response.status == 410;
}

/// The headers that make a PUT fail if the file exists. Google Cloud Storage has its own, and is
/// known by a header that is in all its answers.
base::Strings only_if_absent(const http::Response& probe) {
  base::Strings headers{"x-goog-if-generation-match: 0"};
  if (probe.header("x-guploader-uploadid").empty()) {
    headers.emplace_back("If-None-Match: *");
  }
  return headers;
}

class WebStore : public Store {
public:
  WebStore(const std::string& url, Access access)
      : url_(url), access_(access), authorization_(http::authorization_for(url)),
        client_(http::HttpOptions().overridden_by_environment()) {}

  std::string describe(const ReleaseId& release) const override {
    return shown(release.index_name);
  }

  std::optional<std::string> read_index(const ReleaseId& release) override {
    auto text = read_listing(release.index_name);
    if (!text && may_be_renamed(release.index_name)) {
      text = if_index_of(release, read_listing(as_github_names_it(release.index_name)));
    }
    return text;
  }

  void download(const ReleaseId& /*release*/, const Blob& blob, const base::Path& to,
                const Progress& progress) override {
    const bool knows_size = blob.size < package::max_package_bytes;
    const http::Request request{.save_to = to,
                                .limit = blob.size,
                                .unannounced_limit =
                                    knows_size ? blob.size : largest_unannounced_archive,
                                .progress = progress};
    const auto response = send(blob.name, request);
    if (!response.ok() && !(is_absent(response) && may_be_renamed(blob.name) &&
                            send(as_github_names_it(blob.name), request).ok())) {
      throw response.error("fetch");
    }
  }

  bool publish(const Upload& upload, base::Reporter& reporter) override {
    std::size_t sent = 0;
    std::vector<Transfer> uncontested;
    for (std::size_t i = 0; i < upload.blobs.size(); ++i) {
      const Blob& blob = upload.blobs[i];
      const Transfer transfer{
          blob, [&](const Progress& progress) {
            return put(blob, {.body_file = upload.folder / blob.name, .progress = progress},
                       upload.published);
          }};
      if (std::count(upload.contested.begin(), upload.contested.end(), i) == 0) {
        uncontested.push_back(transfer);
      } else if (const base::Stopwatch clock; run_transfers({transfer}, "sent", reporter) > 0) {
        confirm(blob, clock);
        ++sent;
      }
    }
    sent += run_transfers(uncontested, "sent", reporter);
    if (const base::Stopwatch clock;
        put(upload.index(), {.body = upload.index_text}, upload.published)) {
      confirm(upload.index(), clock);
    }
    return sent > 0 || !upload.published;
  }

private:
  std::string url_of(const std::string& name) const {
    return http::below(url_, http::escape(name));
  }

  std::string shown(const std::string& name) const { return http::without_secrets(url_of(name)); }

  bool may_be_renamed(const std::string& name) const {
    return access_ == Access::read && as_github_names_it(name) != name;
  }

  http::Response send(const std::string& name, http::Request request) {
    request.url = url_of(name);
    request.authorization = authorization_;
    return request.method == http::Method::put ? client_.put(request) : client_.send(request);
  }

  std::optional<std::string> read_listing(const std::string& name) {
    auto response =
        send(name, {.headers = {"Cache-Control: no-cache"}, .limit = package::max_listing_bytes});
    if (!response.ok() && !is_absent(response)) {
      throw response.error("fetch");
    }
    return response.ok() ? std::optional(std::move(response.body)) : std::nullopt;
  }

  http::Response look_for(const Blob& blob) {
    auto probe =
        send(blob.name, {.method = http::Method::head, .headers = {"Cache-Control: no-cache"}});
    if (!probe.ok() && !is_absent(probe)) {
      throw probe.error("look for");
    }
    return probe;
  }

  /// Returns false if the server already has the file. If the release is `published`, a file of the
  /// right size need not be compared.
  bool put(const Blob& blob, http::Request request, bool published) {
    const auto probe = look_for(blob);
    if (is_absent(probe)) {
      request.method = http::Method::put;
      request.headers = only_if_absent(probe);
      const auto response = send(blob.name, request);
      if (response.ok()) {
        return true;
      }
      if (response.status != precondition_failed) {
        throw response.error("upload");
      }
    }
    require_same(blob, probe, published);
    return false;
  }

  /// A server behind a cache may not show a new file at once, which is no sign of a rival.
  void confirm(const Blob& blob, const base::Stopwatch& since_upload) {
    wait_for_rivals(since_upload.elapsed_ms());
    if (const auto probe = look_for(blob); probe.ok()) {
      require_same(blob, probe, blob.size > largest_read_back);
    }
  }

  void require_same(const Blob& blob, const http::Response& probe, bool size_is_enough) {
    const bool has_size = probe.ok() && probe.header("content-encoding").empty();
    const auto size = base::parse_unsigned(has_size ? probe.header("content-length") : "");
    if (size && (size_is_enough || size != blob.size) ? size != blob.size : !has_same_bytes(blob)) {
      throw blob.name.ends_with(index_suffix) ? already_published(shown(blob.name))
                                              : name_taken(shown(blob.name));
    }
  }

  bool has_same_bytes(const Blob& blob) {
    const base::TempFolder scratch;
    try {
      download({}, blob, scratch.path() / "theirs", {});
    } catch (const base::Error& error) {
      if (error.kind() != base::ErrorKind::untrusted) {
        throw;
      }
      return false; // It is longer.
    }
    return base::Sha256::of_file(scratch.path() / "theirs") == blob.sha256;
  }

  std::string url_;
  Access access_;
  std::string authorization_;
  http::HttpClient client_;
};

} // namespace

std::unique_ptr<Store> open_web_store(const std::string& url, Access access) {
  return std::make_unique<WebStore>(url, access);
}

} // namespace cupack::release
