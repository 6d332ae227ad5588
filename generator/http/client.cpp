#include "http/client.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "http/connection.hpp"
#include "http/url.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <poll.h>
#include <string>
#include <sys/eventfd.h>

namespace cupack::http {
namespace {

using namespace std::chrono_literals;

constexpr int max_redirects = 10;
constexpr auto first_pause = 250ms;
/// If Retry-After asks for a longer wait than this, the request is not retried.
constexpr std::chrono::milliseconds longest_pause = 60s;

std::optional<unsigned> number_from_environment(const std::string& name, unsigned least,
                                                unsigned most) {
  const auto text = base::variable(name);
  if (!text) {
    return std::nullopt;
  }
  const auto number = base::parse_unsigned(base::trim(*text));
  if (!number || *number < least || *number > most) {
    throw base::usage_error(fmt::format("{} cannot be {}", name, base::quote(*text)),
                            fmt::format("give a whole number from {} to {}", least, most));
  }
  return static_cast<unsigned>(*number);
}

bool is_transient(int status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

bool should_redirect(const Request& request, int status) {
  const bool reads = request.method == Method::get || request.method == Method::head;
  return request.follow_redirects &&
         (status == 307 || status == 308 || (reads && status >= 301 && status <= 303));
}

} // namespace

HttpOptions HttpOptions::overridden_by_environment() const {
  const auto seconds = number_from_environment("CUPACK_HTTP_TIMEOUT", 1, 86400);
  return {seconds ? std::chrono::seconds(*seconds) : timeout,
          number_from_environment("CUPACK_HTTP_RETRIES", 0, 20).value_or(retries)};
}

HttpClient::HttpClient(HttpOptions options)
    : options_(options), cancelled_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!cancelled_) {
    throw base::system_failure("call", "eventfd");
  }
}

HttpClient::~HttpClient() = default;

void HttpClient::cancel() { ::eventfd_write(cancelled_.get(), 1); }

Response HttpClient::send(const Request& request) {
  Request hop = request;
  for (int followed = 0;; ++followed) {
    const Origin origin = Origin::of(hop.url);
    Response response = send_with_retries(hop);
    if (!should_redirect(hop, response.status) || response.header("location").empty()) {
      return response;
    }
    hop.url = resolve(hop.url, response.header("location"));
    const Origin next = Origin::of(hop.url);
    if (followed == max_redirects || (origin.secure && !next.secure)) {
      throw base::failure(
          fmt::format("{} redirects {}", base::quote(without_secrets(request.url)),
                      followed == max_redirects ? "in a circle" : "from HTTPS to plain HTTP"),
          "check the URL, and the server's set-up");
    }
    if (next != origin) {
      hop.authorization.clear();
    }
  }
}

Response HttpClient::send_with_retries(const Request& request) {
  std::unique_ptr<Connection> connection;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    connection = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!connection) {
    connection = std::make_unique<Connection>();
  }
  std::chrono::milliseconds pause = first_pause;
  for (unsigned attempt = 0;; ++attempt, pause = std::min(pause * 2, longest_pause)) {
    Exchange exchange = connection->exchange(request, options_.timeout, cancelled_.get());
    const bool transient =
        exchange.error ? exchange.worth_retrying : is_transient(exchange.response.status);
    if (!transient || attempt == options_.retries ||
        exchange.retry_after > std::chrono::duration_cast<std::chrono::seconds>(longest_pause)) {
      if (exchange.error) {
        throw base::Error(*exchange.error);
      }
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(connection));
      return std::move(exchange.response);
    }
    // Either descriptor cuts the pause short, and then ends the next attempt.
    std::array<pollfd, 2> watched{
        {{cancelled_.get(), POLLIN, 0}, {base::interrupt_descriptor(), POLLIN, 0}}};
    const auto wait = std::max<std::chrono::milliseconds>(pause, exchange.retry_after);
    ::poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
  }
}

} // namespace cupack::http
