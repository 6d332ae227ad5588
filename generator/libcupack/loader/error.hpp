#pragma once

#include "base/error.hpp"
#include "libcupack/include/cupack.h"

#include <string>

namespace cupack::loader {

/// An error that knows its status in the C interface.
class Error : public base::Error {
public:
  Error(cupack_status status, std::string message, std::string hint = {}, std::string log = {},
        int driver_code = 0)
      : base::Error(base::ErrorKind::failed, std::move(message), std::move(hint)), status_(status),
        log_(std::move(log)), driver_code_(driver_code) {}

  cupack_status status() const { return status_; }
  const std::string& log() const { return log_; }
  int driver_code() const { return driver_code_; }

private:
  cupack_status status_;
  std::string log_;
  int driver_code_;
};

} // namespace cupack::loader
