#include "fuzz/harness.hpp"
#include "prefix/lock_file.hpp"

namespace cupack::fuzz {

void lock(std::string_view input) {
  require_stable(prefix::read_lock_file(input), prefix::write_lock_file, prefix::read_lock_file);
}

} // namespace cupack::fuzz
