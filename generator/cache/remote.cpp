#include "cache/remote.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "http/client.hpp"
#include "http/credentials.hpp"
#include "http/url.hpp"

#include <algorithm>

namespace cupack::cache {
namespace {

/// Far above any real entry or image; it only stops a server that never ends its answer.
constexpr std::uint64_t largest_entry = std::uint64_t{64} << 20;
constexpr std::uint64_t largest_blob = std::uint64_t{4} << 30;

std::uint64_t limit_for(const std::string& path) {
  return path.starts_with(entries_folder) ? largest_entry : largest_blob;
}

/// A progress callback that aborts a very slow transfer. The client's own time-out fires only when
/// no bytes arrive at all.
std::function<void(std::uint64_t)> minimum_speed_check() {
  return [clock = base::Stopwatch()](std::uint64_t bytes) {
    constexpr double grace_ms = 10'000;
    constexpr double bytes_per_ms = 20;
    if (clock.elapsed_ms() > grace_ms + static_cast<double>(bytes) / bytes_per_ms) {
      throw base::failure("it moves less than 20 kB a second");
    }
  };
}

class FolderTransport : public Transport {
public:
  FolderTransport(base::Path root, bool writable) : root_(std::move(root)), writable_(writable) {}

  std::optional<std::string> get(const std::string& path) override {
    auto bytes = base::read_file_if_present(root_ / path, limit_for(path));
    if (!bytes && !writable_ && !base::is_folder(root_)) {
      throw base::system_failure("open", root_.native(), ENOENT);
    }
    return bytes;
  }

  void put(const std::string& path, std::string_view bytes) override {
    base::write_file(root_ / path, bytes);
  }

  void cancel() override {}

private:
  base::Path root_;
  bool writable_;
};

class HttpTransport : public Transport {
public:
  explicit HttpTransport(std::string url)
      : url_(std::move(url)),
        // A short time-out and no retries, since the build can always compile instead.
        client_(http::HttpOptions{std::chrono::seconds(5), 0}.overridden_by_environment()) {}

  std::optional<std::string> get(const std::string& path) override {
    auto response = client_.send({.url = http::below(url_, path),
                                  .authorization = authorization(),
                                  .limit = limit_for(path),
                                  .progress = minimum_speed_check()});
    if (response.status == 404) {
      return std::nullopt;
    }
    if (!response.ok()) {
      throw response.error("fetch");
    }
    return std::move(response.body);
  }

  void put(const std::string& path, std::string_view bytes) override {
    const auto response = client_.send({.method = http::Method::put,
                                        .url = http::below(url_, path),
                                        .authorization = authorization(),
                                        .body = bytes,
                                        .progress = minimum_speed_check()});
    if (!response.ok()) {
      throw response.error("upload");
    }
  }

  void cancel() override { client_.cancel(); }

private:
  std::string authorization() {
    const std::lock_guard lock(mutex_);
    if (!std::exchange(looked_up_, true)) {
      authorization_ = http::authorization_for(url_);
    }
    return authorization_;
  }

  std::string url_;
  http::HttpClient client_;
  std::mutex mutex_;
  bool looked_up_ = false;
  std::string authorization_;
};

std::string describe_or_rethrow(const base::Error& error) {
  if (error.kind() == base::ErrorKind::interrupted) {
    throw base::Error(error);
  }
  return error.hint().empty() ? error.message()
                              : fmt::format("{}; {}", error.message(), error.hint());
}

} // namespace

Remote::Remote(const std::string& address, bool writable, base::Reporter& reporter)
    : reporter_(reporter), writable_(writable) {
  if (const auto scheme = http::scheme_of(address); scheme == "http" || scheme == "https") {
    transport_ = std::make_unique<HttpTransport>(address);
  } else if (const auto folder = http::folder_named_by(address)) {
    transport_ = std::make_unique<FolderTransport>(base::absolute_path(*folder), writable);
  } else {
    throw base::usage_error(
        fmt::format("{} cannot be a remote cache", base::quote(http::without_secrets(address))),
        "give an http:// or https:// URL, or a folder");
  }
}

void Remote::disable(std::string_view why) {
  writable_ = false;
  if (readable_.exchange(false)) {
    transport_->cancel();
    if (!warned_.exchange(true)) {
      reporter_.warning(fmt::format("going on without the remote cache: {}", why));
    }
  }
}

std::optional<std::string> Remote::get(const std::string& path) {
  try {
    return readable_ ? transport_->get(path) : std::nullopt;
  } catch (const base::Error& error) {
    disable(describe_or_rethrow(error));
    return std::nullopt;
  }
}

bool Remote::put(const std::string& path, std::string_view bytes) {
  try {
    if (writable_) {
      transport_->put(path, bytes);
      return true;
    }
  } catch (const base::Error& error) {
    writable_ = false;
    if (const auto why = describe_or_rethrow(error); !warned_.exchange(true)) {
      reporter_.warning("results are not being shared with the remote cache: " + why);
    }
  }
  return false;
}

void Remote::report_damage(const std::string& path) {
  const auto why = fmt::format("its file {} is not what its name says", path);
  // A build that may write keeps using the cache, since its upload will replace the damaged file.
  if (!writable_) {
    disable(why);
  } else if (!warned_.exchange(true)) {
    reporter_.warning("the remote cache is damaged: " + why);
  }
}

Entry Remote::entry(const Sha256& key) {
  const base::Stopwatch clock;
  const auto text = get(entry_path(key));
  // A small kernel compiles in less time than this, so such a cache only slows the build.
  if (constexpr double slow_ms = 2000; clock.elapsed_ms() > slow_ms && ++slow_answers_ == 3) {
    disable("it takes seconds to answer");
  }
  auto entry = text ? read_entry(key, *text) : Entry();
  if (!entry) {
    report_damage(entry_path(key));
  }
  return entry.value_or(Entry());
}

std::optional<std::string> Remote::blob(const Sha256& digest) {
  auto bytes = get(blob_path(digest));
  if (bytes && Sha256::of(*bytes) != digest) {
    report_damage(blob_path(digest));
    bytes.reset();
  }
  return bytes;
}

void Remote::upload(const Sha256& key, const Record& record, const BlobSource& local_blob,
                    bool just_made) {
  Entry records = just_made && record.reads.empty() ? Entry() : entry(key);
  const bool listed = std::find(records.begin(), records.end(), record) != records.end();
  if (listed && !just_made) {
    return;
  }
  for (const auto& digest : record.blobs()) {
    std::unique_lock lock(mutex_);
    if (sent_.contains(digest)) {
      continue;
    }
    lock.unlock();
    const auto bytes = local_blob(digest);
    if (!bytes || !put(blob_path(digest), *bytes)) {
      return;
    }
    lock.lock();
    sent_.insert(digest);
  }
  add_record(records, record);
  put(entry_path(key), write_entry(key, records));
}

} // namespace cupack::cache
