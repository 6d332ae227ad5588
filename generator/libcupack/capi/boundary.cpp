#include "libcupack/capi/boundary.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "driver/api.hpp"

#include <algorithm>
#include <array>
#include <string>

struct cupack_error {
  std::string message;
  std::string log;
  int driver_code = 0;
};

namespace cupack::loader {
namespace {

cupack_status status_of(const driver::Error& error) {
  if (dynamic_cast<const driver::Unavailable*>(&error) != nullptr) {
    return CUPACK_ERROR_NO_DRIVER;
  }
  const bool absent = error.result() == driver::Result::no_device ||
                      error.result() == driver::Result::invalid_device;
  return absent ? CUPACK_ERROR_NO_DEVICE : CUPACK_ERROR_DRIVER;
}

cupack_status status_of(base::ErrorKind kind) {
  return kind == base::ErrorKind::usage       ? CUPACK_ERROR_ARGUMENT
         : kind == base::ErrorKind::untrusted ? CUPACK_ERROR_UNTRUSTED
                                              : CUPACK_ERROR_SYSTEM;
}

/// Lets std::bad_alloc through.
Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const driver::Error& error) {
    return {status_of(error), error.message(), error.hint(), error.log(),
            static_cast<int>(error.result())};
  } catch (const base::Error& error) {
    return {status_of(error.kind()), error.message(), error.hint()};
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return {CUPACK_ERROR_SYSTEM, error.what()};
  }
}

} // namespace

cupack_status report_exception(cupack_error** error) noexcept {
  try {
    const Error found = current_error();
    if (error != nullptr) {
      const std::string hint = found.hint().empty() ? "" : "\n  hint: " + found.hint();
      *error = new cupack_error{found.message() + hint, found.log(), found.driver_code()};
    }
    return found.status();
  } catch (const std::bad_alloc&) {
    return CUPACK_ERROR_MEMORY;
  }
}

void refuse_null(const char* argument) {
  throw base::usage_error(fmt::format("'{}' must not be NULL", argument));
}

void check_struct_size(const void* options, std::size_t given, std::size_t known) {
  constexpr std::size_t plausible = 4096;
  if (given < known || given > plausible) {
    throw base::usage_error(fmt::format("the options' struct_size is {}", given),
                            "fill the struct with zeros, and set struct_size to its sizeof");
  }
  const auto* bytes = static_cast<const char*>(options);
  if (std::any_of(bytes + known, bytes + given, [](char byte) { return byte != 0; })) {
    throw base::usage_error("an option is set that libcupack " CUPACK_VERSION " does not know",
                            "update libcupack");
  }
}

int resolve_device(int device) {
  return device == CUPACK_CURRENT_DEVICE ? driver::current_device().value_or(0) : device;
}

} // namespace cupack::loader

const char* cupack_version() { return CUPACK_VERSION; }

const char* cupack_status_name(cupack_status status) {
  constexpr std::array names{"CUPACK_OK",
                             "CUPACK_ERROR_ARGUMENT",
                             "CUPACK_ERROR_NOT_FOUND",
                             "CUPACK_ERROR_UNTRUSTED",
                             "CUPACK_ERROR_MISMATCH",
                             "CUPACK_ERROR_NO_DRIVER",
                             "CUPACK_ERROR_NO_DEVICE",
                             "CUPACK_ERROR_NO_IMAGE",
                             "CUPACK_ERROR_NEEDS_LINK",
                             "CUPACK_ERROR_LINK",
                             "CUPACK_ERROR_DRIVER",
                             "CUPACK_ERROR_SYSTEM",
                             "CUPACK_ERROR_MEMORY"};
  const auto index = static_cast<std::size_t>(status);
  return index < names.size() ? names[index] : "an unknown status";
}

const char* cupack_error_message(const cupack_error* error) {
  return error != nullptr ? error->message.c_str() : "";
}

const char* cupack_error_log(const cupack_error* error) {
  return error != nullptr ? error->log.c_str() : "";
}

int cupack_error_driver_code(const cupack_error* error) {
  return error != nullptr ? error->driver_code : 0;
}

void cupack_error_free(cupack_error* error) { delete error; }
