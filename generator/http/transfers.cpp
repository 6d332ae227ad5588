#include "http/transfers.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"

#include <mutex>
#include <utility>

namespace cupack::http {
namespace {

constexpr unsigned connections = 6;
constexpr double status_interval_ms = 100;

} // namespace

std::size_t run_transfers(const std::vector<Transfer>& transfers, std::string_view verb,
                          base::Reporter& reporter) {
  std::uint64_t total_bytes = 0;
  for (const auto& transfer : transfers) {
    total_bytes += transfer.size;
  }
  std::mutex mutex;
  std::uint64_t bytes = 0;
  std::size_t done = 0;
  std::size_t moved = 0;
  std::exception_ptr first_failure;
  base::Stopwatch since_status;
  base::parallel_for(transfers.size(), connections, [&](std::size_t i) {
    const auto& transfer = transfers[i];
    std::uint64_t counted = 0;
    const auto progress = [&](std::uint64_t so_far) {
      const std::lock_guard lock(mutex);
      if (first_failure) {
        std::rethrow_exception(first_failure);
      }
      bytes += so_far - std::exchange(counted, so_far);
      if (since_status.elapsed_ms() > status_interval_ms) {
        since_status = {};
        reporter.status(
            fmt::format("{} {}{}", verb, base::human_size(bytes),
                        bytes > total_bytes ? "" : " of " + base::human_size(total_bytes)));
      }
    };
    try {
      const bool did_move = transfer.run(progress);
      progress(transfer.size > 0 ? transfer.size : counted);
      const std::lock_guard lock(mutex);
      ++done;
      if (did_move) {
        ++moved;
        reporter.progress(
            done, transfers.size(),
            fmt::format("{} {} ({})", verb, transfer.name, base::human_size(counted)));
      }
    } catch (const base::Error&) {
      const std::lock_guard lock(mutex);
      first_failure = first_failure ? first_failure : std::current_exception();
      throw;
    }
  });
  return moved;
}

} // namespace cupack::http
