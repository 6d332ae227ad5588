#include "http/connection.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/interrupt.hpp"
#include "base/text.hpp"
#include "http/libcurl.hpp"
#include "http/url.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <fcntl.h>
#include <filesystem>
#include <string>
#include <string_view>
#include <unistd.h>

namespace cupack::http {
namespace {

constexpr std::size_t max_error_body_bytes = 16 << 10;
constexpr std::size_t max_headers = 256;
constexpr std::size_t max_header_bytes = 256 << 10;
/// A transfer that is slower than this for a whole time-out has stalled.
constexpr long least_bytes_per_second = 1000;

template <class Value>
void set_option(CURL* easy, CURLoption option, Value value) {
  libcurl().easy_setopt(easy, option, value);
}

/// What libcurl's callbacks work on.
class Callbacks {
public:
  Callbacks(const Request& request, bool decodes) : request_(request), decodes_(decodes) {
    if (request.body_file) {
      source_ = base::open_file(*request.body_file, O_RDONLY);
    }
  }

  void attach(CURL* easy) {
    set_option(easy, CURLOPT_HEADERFUNCTION, &callback<&Callbacks::take_header>);
    set_option(easy, CURLOPT_WRITEFUNCTION, &callback<&Callbacks::take_body>);
    set_option(easy, CURLOPT_READFUNCTION, &callback<&Callbacks::give_body>);
    // libcurl starts again by itself when a socket that it kept open turns out to be closed.
    const curl_seek_callback rewind = [](void* self, curl_off_t offset, int) -> int {
      static_cast<Callbacks*>(self)->sent_ = offset;
      return CURL_SEEKFUNC_OK;
    };
    set_option(easy, CURLOPT_SEEKFUNCTION, rewind);
    for (const auto option :
         {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA, CURLOPT_SEEKDATA}) {
      set_option(easy, option, this);
    }
    const auto size = static_cast<curl_off_t>(
        source_ ? std::filesystem::file_size(*request_.body_file) : request_.body.size());
    if (request_.method == Method::head) {
      set_option(easy, CURLOPT_NOBODY, 1L);
    } else if (request_.method == Method::put) {
      set_option(easy, CURLOPT_UPLOAD, 1L);
      set_option(easy, CURLOPT_INFILESIZE_LARGE, size);
    } else if (request_.method == Method::post) {
      set_option(easy, CURLOPT_POST, 1L);
      set_option(easy, CURLOPT_POSTFIELDSIZE_LARGE, size);
    } else if (request_.method == Method::mkcol) {
      set_option(easy, CURLOPT_CUSTOMREQUEST, "MKCOL");
    } else if (request_.method == Method::move) {
      set_option(easy, CURLOPT_CUSTOMREQUEST, "MOVE");
    } else if (request_.method == Method::remove) {
      set_option(easy, CURLOPT_CUSTOMREQUEST, "DELETE");
    }
    if (decodes_) {
      set_option(easy, CURLOPT_ACCEPT_ENCODING, "");
    }
  }

  Response finish() {
    if (error_) {
      std::rethrow_exception(error_);
    }
    // Creates the file even if the body was empty.
    if (response_.ok() && open_sink()) {
      sink_.close(*request_.save_to);
    }
    return std::move(response_);
  }

  bool cut_off_error_body() const { return cut_off_error_body_; }
  bool needs_decoding() const { return needs_decoding_; }

private:
  /// No exception may cross libcurl. It is kept for finish(), and the value returned in its place
  /// aborts the transfer from any kind of callback.
  template <std::size_t (Callbacks::*Step)(char*, std::size_t)>
  static std::size_t callback(char* data, std::size_t size, std::size_t count, void* self) {
    auto& callbacks = *static_cast<Callbacks*>(self);
    try {
      return (callbacks.*Step)(data, size * count);
    } catch (...) {
      callbacks.error_ = std::current_exception();
      return CURL_READFUNC_ABORT;
    }
  }

  std::size_t take_header(char* data, std::size_t size) {
    const std::string_view line(data, size);
    if ((header_bytes_ += size) > max_header_bytes) {
      throw base::failure(fmt::format("the headers of {} are larger than the {} that they may be",
                                      base::quote(without_secrets(request_.url)),
                                      base::human_size(max_header_bytes)),
                          "check the URL, and the server's set-up");
    }
    const auto colon = line.find(':');
    if (line.starts_with("HTTP/")) {
      const auto words = base::split(line, " \r\n");
      response_ = {};
      response_.status =
          static_cast<int>(base::parse_unsigned(words.size() > 1 ? words[1] : "").value_or(0));
    } else if (colon != std::string_view::npos && response_.headers.size() < max_headers) {
      response_.headers.emplace(base::lower(line.substr(0, colon)),
                                base::trim(line.substr(colon + 1)));
    }
    return size;
  }

  std::size_t take_body(char* data, std::size_t size) {
    if (!response_.ok()) {
      response_.body.append(data, size);
      cut_off_error_body_ = response_.body.size() > max_error_body_bytes;
      return cut_off_error_body_ ? 0 : size;
    }
    if (received_ == 0) {
      needs_decoding_ = !decodes_ && is_encoded();
      if (needs_decoding_) {
        return 0;
      }
      announced_ = base::parse_unsigned(is_encoded() ? "" : response_.header("content-length"));
    }
    const auto limit =
        announced_ ? request_.limit : std::min(request_.limit, request_.unannounced_limit);
    if (std::max(received_ += size, announced_.value_or(0)) > limit) {
      throw base::untrusted(fmt::format("{} is larger than the {} that it may be",
                                        base::quote(without_secrets(request_.url)),
                                        base::human_size(limit)),
                            "the file on the server was damaged or replaced");
    }
    if (open_sink()) {
      base::write_all(sink_, {data, size}, *request_.save_to);
    } else {
      response_.body.append(data, size);
    }
    report_progress();
    return size;
  }

  std::size_t give_body(char* data, std::size_t room) {
    const ssize_t got = source_ ? ::pread(source_.get(), data, room, static_cast<off_t>(sent_))
                                : static_cast<ssize_t>(request_.body.copy(data, room, sent_));
    if (got < 0) {
      throw base::system_failure("read", request_.body_file->native());
    }
    sent_ += got;
    report_progress();
    return got;
  }

  /// Some servers name zstd as the encoding of a .zst file, which must stay as it is.
  bool is_encoded() const {
    const auto encoding = base::lower(response_.header("content-encoding"));
    return request_.method == Method::get && request_.decode &&
           (base::contains(base::Strings{"gzip", "x-gzip", "deflate", "br"}, encoding) ||
            (encoding == "zstd" && !request_.save_to));
  }

  bool open_sink() {
    if (request_.save_to && !sink_) {
      sink_ = base::open_file(*request_.save_to, O_WRONLY | O_CREAT | O_TRUNC);
    }
    return request_.save_to.has_value();
  }

  void report_progress() const {
    if (request_.progress) {
      request_.progress(sent_ + received_);
    }
  }

  const Request& request_;
  bool decodes_;
  Response response_;
  base::Fd source_;
  base::Fd sink_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  std::optional<std::uint64_t> announced_;
  std::size_t header_bytes_ = 0;
  bool cut_off_error_body_ = false;
  bool needs_decoding_ = false;
  std::exception_ptr error_;
};

auto header_list(const Request& request) {
  base::Strings lines = request.headers;
  if (!request.authorization.empty()) {
    lines.push_back("Authorization: " + request.authorization);
  }
  // Asking leave to send a small body costs a round trip, or a second if the server does not
  // answer.
  std::error_code unknown;
  const auto size = request.body_file ? std::filesystem::file_size(*request.body_file, unknown)
                                      : request.body.size();
  if (size < (1U << 20)) {
    lines.emplace_back("Expect:");
  }
  curl_slist* list = nullptr;
  for (const auto& line : lines) {
    list = libcurl().slist_append(list, line.substr(0, line.find_first_of("\r\n")).c_str());
  }
  return std::unique_ptr<curl_slist, void (*)(curl_slist*)>(list, libcurl().slist_free_all);
}

void trust_certificates(CURL* easy) {
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const auto file = base::variable(name)) {
      set_option(easy, CURLOPT_CAINFO, file->c_str());
      set_option(easy, CURLOPT_PROXY_CAINFO, file->c_str());
    }
  }
}

void record_failure(CURLcode code, const Request& request, std::chrono::seconds timeout,
                    Exchange& exchange) {
  // libcurl's longer message can quote a proxy's password, so only the code's text is shown.
  std::string reason = libcurl().easy_strerror(code);
  std::string remedy = "check the address, the network and any proxy variables";
  exchange.worth_retrying = true;
  switch (code) {
  case CURLE_OPERATION_TIMEDOUT:
    reason = fmt::format("timed out: less than 1 kB a second moved for {} s", timeout.count());
    break;
  case CURLE_PARTIAL_FILE:
  case CURLE_RECV_ERROR:
  case CURLE_SEND_ERROR:
  case CURLE_GOT_NOTHING:
  case CURLE_HTTP2_STREAM:
    reason = "the connection was cut off before the end";
    remedy = "try again";
    break;
  case CURLE_PEER_FAILED_VERIFICATION:
  case CURLE_SSL_CACERT_BADFILE:
    reason = "the server's certificate cannot be verified";
    remedy = "for a private authority, name its certificate in SSL_CERT_FILE";
    exchange.worth_retrying = false;
    break;
  case CURLE_BAD_CONTENT_ENCODING:
    reason = fmt::format("its Content-Encoding, {}, cannot be decoded",
                         base::quote(exchange.response.header("content-encoding")));
    remedy = "have the server send the file as it is";
    exchange.worth_retrying = false;
    break;
  default:
    break;
  }
  const bool reads = request.method == Method::get || request.method == Method::head;
  exchange.error = base::failure(fmt::format("cannot {} {}: {}", reads ? "fetch" : "send to",
                                             base::quote(without_secrets(request.url)), reason),
                                 remedy);
}

} // namespace

Connection::Connection()
    : multi_(libcurl().multi_init(), libcurl().multi_cleanup),
      easy_(libcurl().easy_init(), libcurl().easy_cleanup) {
  if (!multi_ || !easy_) {
    throw std::bad_alloc();
  }
}

Exchange Connection::exchange(const Request& request, std::chrono::seconds timeout,
                              int cancel_descriptor, bool decodes) {
  CURL* easy = easy_.get();
  libcurl().easy_reset(easy);
  const auto headers = header_list(request);
  set_option(easy, CURLOPT_URL, request.url.c_str());
  set_option(easy, CURLOPT_HTTPHEADER, headers.get());
  set_option(easy, CURLOPT_USERAGENT, "cupack/" CUPACK_VERSION);
  set_option(easy, CURLOPT_NOSIGNAL, 1L);
  set_option(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set_option(easy, CURLOPT_CONNECTTIMEOUT, static_cast<long>(timeout.count()));
  set_option(easy, CURLOPT_LOW_SPEED_TIME, static_cast<long>(timeout.count()));
  set_option(easy, CURLOPT_LOW_SPEED_LIMIT, least_bytes_per_second);
  trust_certificates(easy);
  Callbacks callbacks(request, decodes);
  callbacks.attach(easy);

  const auto code = static_cast<CURLcode>(run(cancel_descriptor));
  Exchange exchange{callbacks.finish()};
  exchange.needs_decoding = callbacks.needs_decoding();
  long tunnel_status = 0;
  libcurl().easy_getinfo(easy, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
  if (tunnel_status == 407) {
    exchange.response.status = 407;
  } else if (code != CURLE_OK && !callbacks.cut_off_error_body()) {
    record_failure(code, request, timeout, exchange);
  }
  curl_off_t wait = 0;
  libcurl().easy_getinfo(easy, CURLINFO_RETRY_AFTER, &wait);
  exchange.retry_after = std::chrono::seconds(wait);
  exchange.response.url = request.url;
  exchange.response.authorized = !request.authorization.empty();
  return exchange;
}

/// The multi interface, for one transfer: only it can also wait on our own descriptors.
int Connection::run(int cancel_descriptor) {
  const auto& curl = libcurl();
  std::array<curl_waitfd, 2> watched{{{cancel_descriptor, CURL_WAIT_POLLIN, 0},
                                      {base::interrupt_descriptor(), CURL_WAIT_POLLIN, 0}}};
  curl.multi_add_handle(multi_.get(), easy_.get());
  int running = 1;
  while (watched[0].revents == 0 && !base::interrupted() &&
         curl.multi_perform(multi_.get(), &running) == CURLM_OK && running > 0) {
    curl.multi_poll(multi_.get(), watched.data(), watched[1].fd < 0 ? 1 : 2, 1000, nullptr);
  }
  int queued = 0;
  const CURLMsg* done = curl.multi_info_read(multi_.get(), &queued);
  const CURLcode code = done != nullptr ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
  curl.multi_remove_handle(multi_.get(), easy_.get());
  base::throw_if_interrupted();
  if (watched[0].revents != 0) {
    throw base::failure("the request was cancelled");
  }
  return code;
}

} // namespace cupack::http
