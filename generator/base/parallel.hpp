#pragma once

#include <cstddef>
#include <functional>

namespace cupack::base {

/// The cores that this process may run on.
unsigned core_count();

/// Calls `work(0)` to `work(count - 1)`, in that order, on up to `threads` threads. After an
/// exception no more calls start, and the first one is rethrown.
void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t)>& work);

} // namespace cupack::base
