#include "driver/context.hpp"

namespace cupack::driver {

std::optional<int> current_device() {
  int device = 0;
  return api().context_device(&device) == Result::success ? std::optional(device) : std::nullopt;
}

PrimaryContext::PrimaryContext(int device) : device_(device) {
  check(api().primary_retain(&context_, device), "make a context on the GPU");
}

PrimaryContext::~PrimaryContext() { api().primary_release(device_); }

ContextScope::ContextScope(int device) {
  if (current_device() != device) {
    check(api().context_push(pushed_.emplace(device).handle()), "use the GPU's context");
  }
}

ContextScope::~ContextScope() {
  if (pushed_) {
    CUctx_st* popped = nullptr;
    api().context_pop(&popped);
  }
}

} // namespace cupack::driver
