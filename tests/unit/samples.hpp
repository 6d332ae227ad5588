#pragma once

#include "base/files.hpp"

#include <cstring>
#include <string>

namespace cupack::test {

/// A file under tests/.
inline base::Path sample_path(const std::string& path) { return CUPACK_TESTS_FOLDER "/" + path; }

/// A file of the fuzzers' corpus. tests/fuzz/README.md says how each was made.
inline std::string corpus(const std::string& name) {
  return base::read_file(sample_path("fuzz/corpus/" + name));
}

/// `bytes` with `value` written at `offset`.
template <class Value>
std::string patched(std::string bytes, std::size_t offset, Value value) {
  std::memcpy(&bytes.at(offset), &value, sizeof value);
  return bytes;
}

} // namespace cupack::test
