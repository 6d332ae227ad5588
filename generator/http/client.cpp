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

Response HttpClient::send(const Request& request) { return send(request, Retries()); }

Response HttpClient::send(const Request& request, Retries retries) {
  Request hop = request;
  for (int followed = 0;; ++followed) {
    const Origin origin = Origin::of(hop.url);
    Response response = send_with_retries(hop, retries);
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

Response HttpClient::send_with_retries(const Request& request, Retries retries) {
  std::unique_ptr<Connection> connection;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    connection = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!connection) {
    connection = std::make_unique<Connection>();
  }
  for (unsigned attempt = retries.used;; ++attempt) {
    Exchange exchange = connection->exchange(request, options_.timeout, cancelled_.get(), false);
    if (exchange.needs_decoding) {
      exchange = connection->exchange(request, options_.timeout, cancelled_.get(), true);
    }
    const int status = exchange.response.status;
    const bool transient = exchange.error
                               ? exchange.worth_retrying && request.resend_if_cut
                               : is_transient(status) && (retries.after_500 || status != 500);
    if (!transient || attempt == options_.retries ||
        exchange.retry_after > std::chrono::duration_cast<std::chrono::seconds>(longest_pause)) {
      if (exchange.error) {
        throw base::Error(*exchange.error);
      }
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(connection));
      return std::move(exchange.response);
    }
    pause(attempt, exchange.retry_after);
  }
}

void HttpClient::pause(unsigned attempt, std::chrono::seconds at_least) {
  const auto wait = std::max<std::chrono::milliseconds>(
      std::min<std::chrono::milliseconds>(first_pause * (1U << attempt), longest_pause), at_least);
  // Either descriptor cuts the pause short, and then ends the next attempt.
  std::array<pollfd, 2> watched{
      {{cancelled_.get(), POLLIN, 0}, {base::interrupt_descriptor(), POLLIN, 0}}};
  ::poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
}

bool HttpClient::wait_to_retry(unsigned attempt) {
  if (attempt >= options_.retries) {
    return false;
  }
  pause(attempt, 0s);
  return true;
}

/// RFC 4918, 9.3.1: MKCOL gives 409 if the folder above is missing too, and 405 if the folder
/// exists.
bool HttpClient::make_folders_for(const std::string& url, const std::string& authorization) {
  const auto [folder, name] = split_url(url);
  if (name.empty() || split_url(folder).name.empty()) {
    return false;
  }
  const Request request{.method = Method::mkcol,
                        .url = below(folder, ""),
                        .authorization = authorization,
                        .limit = 1 << 20};
  auto response = send(request, {.after_500 = false});
  if (response.status == 409 && make_folders_for(folder, authorization)) {
    response = send(request);
  }
  return response.ok() || response.status == 405;
}

Response HttpClient::put(Request request) {
  request.method = Method::put;
  request.limit = 1 << 20;
  // RFC 4918 has 409 for a missing folder, but nginx answers 500.
  Response response = send(request, {.after_500 = false});
  const int status = response.status;
  if ((status == 404 || status == 409 || status == 500) &&
      make_folders_for(request.url, request.authorization)) {
    response = send(request);
  } else if (status == 500 && wait_to_retry(0)) {
    response = send(request, {.used = 1});
  }
  for (unsigned attempt = 0; response.status == 409 && wait_to_retry(attempt); ++attempt) {
    response = send(request);
  }
  return response;
}

} // namespace cupack::http
