#include "fuzz/harness.hpp"
#include "uses/lock_file.hpp"

namespace cupack::fuzz {

void lock(std::string_view input) {
  require_stable(uses::read_lock_file(input), uses::write_lock_file, uses::read_lock_file);
}

} // namespace cupack::fuzz
