#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

// A harness gives bytes to one parser. It either throws the parser's base::Error, or returns after
// checking what must hold of anything that was accepted. All else is a finding.
namespace cupack::fuzz {

inline void require(bool holds, const char* claim) {
  if (!holds) {
    std::fprintf(stderr, "it should hold that %s\n", claim);
    std::abort();
  }
}

void targets(std::string_view input);
void fatbin(std::string_view input);
void cubin(std::string_view input);
void ptx(std::string_view input);
void host(std::string_view input);
void manifest(std::string_view input);
void inputs_lock(std::string_view input);
void minisign(std::string_view input);

} // namespace cupack::fuzz
