#pragma once

namespace cupack::driver {

/// dlopen, but a fork in another thread waits until it is over. glibc does not see to that, and a
/// child that is forked meanwhile can crash in its own next dlopen.
void* open_shared_library(const char* name);

} // namespace cupack::driver
