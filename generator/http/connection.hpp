#pragma once

#include "http/message.hpp"

#include <chrono>
#include <memory>

namespace cupack::http {

/// How one exchange ended.
struct Exchange {
  Response response{};
  std::optional<base::Error> error{}; ///< If no whole answer came.
  bool worth_retrying = false;        ///< After that error.
  std::chrono::seconds retry_after{};
};

/// libcurl's handles, and the sockets that they keep open. For one thread at a time.
class Connection {
public:
  Connection();

  /// One request, with no redirect and no retry. Fails after `patience` without a byte, and throws
  /// once `cancel_descriptor` is readable.
  Exchange exchange(const Request& request, std::chrono::seconds patience, int cancel_descriptor);

private:
  int run(int cancel_descriptor);

  std::unique_ptr<void, std::function<void(void*)>> multi_;
  std::unique_ptr<void, std::function<void(void*)>> easy_;
};

} // namespace cupack::http
