// Two publishers must not each win some of a version's names, or neither could finish. So the files
// that both would send go first and one at a time, and whoever loses one stops. A conditional PUT
// says who won, but nginx ignores the condition, and others test it only as the upload begins. So
// where WebDAV's MOVE works, such a file goes to another name, and is then moved if its own is
// free. For servers that do neither, each is also read back after a wait.

#include "release/web_store.hpp"

#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "http/client.hpp"
#include "http/credentials.hpp"
#include "http/url.hpp"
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

/// Not hidden, since many servers refuse names that begin with a dot.
constexpr std::string_view staged_prefix = "cupack-upload-";

base::Error upload_error(const http::Response& response) {
  const auto error = response.error("upload");
  return response.status != 500
             ? error
             : base::failure(error.message(),
                             "try again later; nginx also answers so if the folder is missing and "
                             "MKCOL is not among its dav_methods");
}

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
    std::vector<http::Transfer> uncontested;
    for (std::size_t i = 0; i < upload.blobs.size(); ++i) {
      const Blob& blob = upload.blobs[i];
      const auto request = [&](const Progress& progress) {
        return http::Request{.body_file = upload.folder / blob.name, .progress = progress};
      };
      if (std::count(upload.contested.begin(), upload.contested.end(), i) == 0) {
        uncontested.push_back({blob.name, blob.size, [&, request](const Progress& progress) {
                                 return put(blob, request(progress), upload.published);
                               }});
      } else {
        sent +=
            http::run_transfers({{blob.name, blob.size,
                                  [&](const Progress& progress) {
                                    return put_contested(blob, request(progress), upload.published);
                                  }}},
                                "sent", reporter);
      }
    }
    sent += http::run_transfers(uncontested, "sent", reporter);
    put_contested(upload.index(), {.body = upload.index_text}, upload.published);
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
  bool put(const Blob& blob, const http::Request& request, bool published) {
    const auto probe = look_for(blob);
    if (is_absent(probe) && put_if_absent(blob, request, probe)) {
      return true;
    }
    require_same(blob, probe, published);
    return false;
  }

  /// put(), for a name that a rival may be writing too.
  bool put_contested(const Blob& blob, const http::Request& request, bool published) {
    const auto probe = look_for(blob);
    if (is_absent(probe)) {
      const auto staged = stage(blob, request);
      const base::Stopwatch clock;
      auto won = staged ? move_if_absent(*staged, blob) : std::nullopt;
      if (!won) {
        won = put_if_absent(blob, request, probe);
      }
      if (*won) {
        confirm(blob, clock);
        return true;
      }
    }
    require_same(blob, probe, published);
    return false;
  }

  bool put_if_absent(const Blob& blob, http::Request request, const http::Response& probe) {
    request.method = http::Method::put;
    request.headers = only_if_absent(probe);
    const auto response = send(blob.name, request);
    if (!response.ok() && response.status != precondition_failed) {
      throw upload_error(response);
    }
    return response.ok();
  }

  http::Response move(const std::string& from, const std::string& to) {
    return send(from, {.method = http::Method::move,
                       .headers = {"Destination: " + shown(to), "Overwrite: F"},
                       .follow_redirects = false,
                       .limit = package::max_listing_bytes});
  }

  /// Asks to move a file that is not there, so that nothing is left on a server that cannot.
  bool can_move() {
    if (!can_move_) {
      const std::string name = std::string(staged_prefix) + base::random_name();
      try {
        can_move_ = move(name, name + "-moved").status == 404;
      } catch (const base::Error& error) {
        if (error.kind() == base::ErrorKind::interrupted) {
          throw;
        }
        can_move_ = false; // Some proxies hang up on a method that they do not know.
      }
    }
    return *can_move_;
  }

  /// Uploads a file under a name of its contents, which the next run takes over if this one is
  /// killed. Returns that name; nothing if the server does not allow this way.
  std::optional<std::string> stage(const Blob& blob, http::Request request) {
    if (!can_move()) {
      return std::nullopt;
    }
    const std::string name = std::string(staged_prefix) + blob.sha256.hex().substr(0, 32);
    request.method = http::Method::put;
    const auto response = send(name, request);
    if (response.status >= 500) {
      throw upload_error(response);
    }
    can_move_ = response.ok();
    return response.ok() ? std::optional(name) : std::nullopt;
  }

  /// Whether the staged file got the blob's name. Nothing if the server refuses to move it.
  std::optional<bool> move_if_absent(const std::string& staged, const Blob& blob) {
    const auto response = move(staged, blob.name);
    if (response.ok()) {
      return true;
    }
    send(staged, {.method = http::Method::remove, .limit = package::max_listing_bytes});
    // A rival with the same bytes, or a request of ours whose answer was lost, may have moved it.
    if (response.status == precondition_failed || look_for(blob).ok()) {
      return false;
    }
    can_move_ = false;
    return std::nullopt;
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
  std::optional<bool> can_move_; ///< Only contested files use it, and they go one at a time.
};

} // namespace

std::unique_ptr<Store> open_web_store(const std::string& url, Access access) {
  return std::make_unique<WebStore>(url, access);
}

} // namespace cupack::release
