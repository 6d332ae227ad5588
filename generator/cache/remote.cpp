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

/// Far above any real entry or image; these only stop a server that never ends its answer.
constexpr std::uint64_t largest_entry = std::uint64_t{64} << 20;
constexpr std::uint64_t largest_blob = std::uint64_t{4} << 30;
constexpr std::uint64_t largest_unannounced = std::uint64_t{128} << 20;

/// A small kernel compiles in less time than this, so a cache that needs it only slows the build.
constexpr double slow_ms = 2000;
constexpr int most_slow_transfers = 3;
constexpr double usual_bytes_per_ms = 200;
constexpr double least_bytes_per_ms = 20;

bool is_entry(const std::string& path) { return path.starts_with(entries_folder); }

std::uint64_t limit_for(const std::string& path) {
  return is_entry(path) ? largest_entry : largest_blob;
}

bool was_slow(const base::Stopwatch& clock, std::size_t bytes) {
  return clock.elapsed_ms() > slow_ms + static_cast<double>(bytes) / usual_bytes_per_ms;
}

/// A progress callback that aborts a transfer that is very slow, or runs past `deadline`. The
/// client's own time-out fires only when it all but stops.
std::function<void(std::uint64_t)> pace_check(std::chrono::seconds grace,
                                              std::optional<std::chrono::seconds> deadline) {
  return [=, clock = base::Stopwatch()](std::uint64_t bytes) {
    using Milliseconds = std::chrono::duration<double, std::milli>;
    const Milliseconds elapsed(clock.elapsed_ms());
    if (elapsed > grace + Milliseconds(static_cast<double>(bytes) / least_bytes_per_ms)) {
      throw base::failure("it moves less than 20 kB a second");
    }
    if (deadline && elapsed > *deadline) {
      throw base::failure(fmt::format("an answer has not ended after {} s", deadline->count()));
    }
  };
}

/// S3 and its like answer 403 for a missing file, to a reader who may not list the bucket. They
/// give another code than this one if the fault is in the credentials.
bool may_mean_missing(const http::Response& response) {
  return response.status == 403 && (!base::contains(response.body, "<Code>") ||
                                    base::contains(response.body, "<Code>AccessDenied<"));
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
    base::AtomicFile file(root_ / path);
    file.write(bytes);
    file.commit();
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
        options_(http::HttpOptions{std::chrono::seconds(5), 0}.overridden_by_environment()),
        client_(options_) {}

  std::optional<std::string> get(const std::string& path) override {
    const auto deadline = options_.timeout * (is_entry(path) ? 2 : 12);
    auto response = client_.send({.url = http::below(url_, path),
                                  .authorization = authorization(),
                                  .limit = limit_for(path),
                                  .unannounced_limit = largest_unannounced,
                                  .progress = pace_check(options_.timeout * 2, deadline)});
    if (may_mean_missing(response)) {
      forbidden_ = true;
      return std::nullopt;
    }
    admitted_ = true;
    if (response.status == 404) {
      return std::nullopt;
    }
    if (!response.ok()) {
      throw response.error("fetch");
    }
    return std::move(response.body);
  }

  void put(const std::string& path, std::string_view bytes) override {
    const auto response = client_.put({.url = http::below(url_, path),
                                       .authorization = authorization(),
                                       .body = bytes,
                                       .progress = pace_check(options_.timeout * 2, std::nullopt)});
    if (!response.ok()) {
      throw response.error("upload");
    }
    admitted_ = true;
  }

  bool forbade_everything() const override { return forbidden_ && !admitted_; }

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
  http::HttpOptions options_;
  http::HttpClient client_;
  std::atomic<bool> forbidden_ = false;
  std::atomic<bool> admitted_ = false;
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

Remote::~Remote() {
  if (!warned_ && transport_->forbade_everything()) {
    reporter_.note("the remote cache answered every look-up with HTTP 403: either it has none of "
                   "these results, or it needs other credentials");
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

void Remote::stop_uploading(std::string_view why) {
  writable_ = false;
  if (!warned_.exchange(true)) {
    reporter_.warning(fmt::format("results are not being shared with the remote cache: {}", why));
  }
}

std::optional<std::string> Remote::get(const std::string& path) {
  try {
    const base::Stopwatch clock;
    auto bytes = readable_ ? transport_->get(path) : std::nullopt;
    if (was_slow(clock, bytes ? bytes->size() : 0) && ++slow_answers_ == most_slow_transfers) {
      disable("it takes seconds to answer");
    }
    return bytes;
  } catch (const base::Error& error) {
    disable(describe_or_rethrow(error));
  } catch (const std::bad_alloc&) {
    disable("an answer does not fit in memory");
  }
  return std::nullopt;
}

bool Remote::put(const std::string& path, std::string_view bytes) {
  if (!writable_) {
    return false;
  }
  try {
    const base::Stopwatch clock;
    transport_->put(path, bytes);
    if (was_slow(clock, bytes.size()) && ++slow_uploads_ == most_slow_transfers) {
      stop_uploading("it takes seconds for each upload");
    }
    return true;
  } catch (const base::Error& error) {
    stop_uploading(describe_or_rethrow(error));
    return false;
  }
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
  const auto text = get(entry_path(key));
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
