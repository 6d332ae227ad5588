#pragma once

#include "driver/api.hpp"

#include <optional>

namespace cupack::driver {

/// The device of this thread's current context, if it has one.
std::optional<int> current_device();

/// Keeps a device's primary context alive.
class PrimaryContext {
public:
  explicit PrimaryContext(int device);
  PrimaryContext(const PrimaryContext&) = delete;
  PrimaryContext& operator=(const PrimaryContext&) = delete;
  ~PrimaryContext();

  CUctx_st* handle() const { return context_; }

private:
  int device_;
  CUctx_st* context_ = nullptr;
};

/// Makes a context of the device current for its lifetime. If the caller's is already on that
/// device it is kept, since a new context costs hundreds of megabytes. Otherwise the primary one is
/// pushed.
class ContextScope {
public:
  explicit ContextScope(int device);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

  bool uses_callers_context() const { return !pushed_; }

private:
  std::optional<PrimaryContext> pushed_;
};

} // namespace cupack::driver
