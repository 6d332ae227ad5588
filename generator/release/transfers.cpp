#include "release/transfers.hpp"

#include "base/format.hpp"
#include "base/parallel.hpp"
#include "base/stopwatch.hpp"

#include <mutex>

namespace cupack::release {
namespace {

constexpr unsigned connections = 6;
constexpr double status_interval_ms = 100;

} // namespace

ReleaseId release_id(const std::string& name, const std::string& version,
                     const std::optional<std::string>& variant) {
  return {name, version, variant, Index{name, version, variant}.file_name()};
}

Blob blob_of(const Asset& asset) { return {asset.name, asset.size, asset.sha256}; }

std::optional<std::string> if_index_of(const ReleaseId& release, std::optional<std::string> text) {
  return text && read_index(*text).file_name() == release.index_name ? std::move(text)
                                                                     : std::nullopt;
}

std::size_t run_transfers(const std::vector<Transfer>& transfers, std::string_view verb,
                          base::Reporter& reporter) {
  std::uint64_t total_bytes = 0;
  for (const auto& transfer : transfers) {
    total_bytes += transfer.blob.size;
  }
  std::mutex mutex;
  std::uint64_t bytes = 0;
  std::size_t done = 0;
  std::size_t moved = 0;
  std::exception_ptr first_failure;
  base::Stopwatch since_status;
  base::parallel_for(transfers.size(), connections, [&](std::size_t i) {
    const auto& blob = transfers[i].blob;
    std::uint64_t counted = 0;
    const auto progress = [&](std::uint64_t so_far) {
      const std::lock_guard lock(mutex);
      if (first_failure) {
        std::rethrow_exception(first_failure);
      }
      bytes += so_far - std::exchange(counted, so_far);
      if (since_status.elapsed_ms() > status_interval_ms) {
        since_status = {};
        reporter.status(fmt::format("{} {} of {}", verb, base::human_size(bytes),
                                    base::human_size(total_bytes)));
      }
    };
    try {
      const bool did_move = transfers[i].run(progress);
      progress(blob.size);
      const std::lock_guard lock(mutex);
      ++done;
      if (did_move) {
        ++moved;
        reporter.progress(done, transfers.size(),
                          fmt::format("{} {} ({})", verb, blob.name, base::human_size(blob.size)));
      }
    } catch (const base::Error&) {
      const std::lock_guard lock(mutex);
      first_failure = first_failure ? first_failure : std::current_exception();
      throw;
    }
  });
  return moved;
}

} // namespace cupack::release
