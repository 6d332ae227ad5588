#include "compile/exec/slots.hpp"

#include "base/interrupt.hpp"
#include "os/process.hpp"

#include <algorithm>
#include <sys/eventfd.h>

namespace cupack::compile {

unsigned jobs_within(unsigned jobs, std::uint64_t descriptors) {
  // Whether or not its tool runs, each job has two threads, which each lock a plan and a scratch
  // folder. A running tool adds its pipes and the like.
  const std::uint64_t held = 32 + std::uint64_t{4} * jobs;
  constexpr std::uint64_t for_a_tool = 8;
  const auto tools = (descriptors - std::min(descriptors, held)) / for_a_tool;
  return static_cast<unsigned>(std::clamp<std::uint64_t>(tools, 1, std::max(jobs, 1U)));
}

Slots::Slots(unsigned jobs, std::uint64_t memory, std::optional<os::Jobserver> jobserver)
    : jobs_(jobs_within(jobs, os::descriptor_limit())), memory_(memory),
      jobserver_(std::move(jobserver)), cancel_(::eventfd(0, EFD_CLOEXEC)) {}

bool Slots::fits(const SlotRequest& request) const {
  return lanes_.empty() || (!request.alone && !one_is_alone_ && lanes_.size() < jobs_ &&
                            reserved_ + request.bytes <= memory_);
}

bool Slots::take_token() {
  if (!jobserver_ || lanes_.empty()) {
    return true;
  }
  const auto token = jobserver_->try_take();
  if (token) {
    tokens_ += *token;
  }
  return token.has_value();
}

void Slots::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  ::eventfd_write(cancel_.get(), 1);
  changed_.notify_all();
}

void Slots::throw_if_cancelled() {
  const std::lock_guard lock(mutex_);
  if (cancelled_) {
    throw Cancelled();
  }
}

Slots::Slot::Slot(Slots& slots, const SlotRequest& request) : slots_(slots), request_(request) {
  std::unique_lock lock(slots.mutex_);
  const auto place = slots.waiting_.insert(request.rank);
  const auto stopped = [&] { return slots.cancelled_ || base::interrupted(); };
  bool granted = false;
  while (!stopped() && !granted) {
    const bool next = place == slots.waiting_.begin() && slots.fits(request);
    granted = next && slots.take_token();
    if (!granted) {
      // Polled, since neither make's tokens nor a signal can notify a condition variable.
      slots.changed_.wait_for(lock, std::chrono::milliseconds(next ? 5 : 200));
    }
  }
  slots.waiting_.erase(place);
  slots.changed_.notify_all();
  if (!granted) {
    base::throw_if_interrupted();
    throw Cancelled();
  }
  while (!slots.lanes_.insert(lane_).second) {
    ++lane_;
  }
  slots.reserved_ += request.bytes;
  slots.one_is_alone_ = request.alone;
}

Slots::Slot::~Slot() {
  const std::lock_guard lock(slots_.mutex_);
  slots_.lanes_.erase(lane_);
  slots_.reserved_ -= request_.bytes;
  slots_.one_is_alone_ = false;
  if (!slots_.tokens_.empty()) {
    slots_.jobserver_->give_back(slots_.tokens_.back());
    slots_.tokens_.pop_back();
  }
  slots_.changed_.notify_all();
}

} // namespace cupack::compile
