#pragma once

#include "base/error.hpp"
#include "http/message.hpp"

#include <chrono>
#include <functional>
#include <memory>
#include <optional>

namespace cupack::http {

/// The outcome of one attempt at a request.
struct Exchange {
  Response response{};
  std::optional<base::Error> error{}; ///< If no complete response came.
  bool worth_retrying = false;        ///< After that error.
  std::chrono::seconds retry_after{};
  bool needs_decoding = false; ///< The error is only that the body came compressed, unasked.
};

/// libcurl's handles, and the sockets that they keep open. For one thread at a time.
class Connection {
public:
  Connection();

  /// One request, with no redirect and no retry. Fails once it has stalled for `timeout`, and
  /// throws once `cancel_descriptor` is readable. Only if it `decodes` does it accept a
  /// Content-Encoding.
  Exchange exchange(const Request& request, std::chrono::seconds timeout, int cancel_descriptor,
                    bool decodes);

private:
  int run(int cancel_descriptor);

  std::unique_ptr<void, std::function<void(void*)>> multi_;
  std::unique_ptr<void, std::function<void(void*)>> easy_;
};

} // namespace cupack::http
