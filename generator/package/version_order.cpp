#include "package/version_order.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

namespace cupack::package {
namespace {

/// A run of digits or of letters. Digits sort first, and by length, so that no number can overflow.
using Token = std::tuple<bool, std::size_t, std::string>;
using Tokens = std::vector<Token>;

Tokens tokenise(std::string_view text) {
  Tokens tokens;
  for (auto word : base::split(text, ".-_+~")) {
    while (!word.empty()) {
      const bool digits = base::is_digit(word[0]);
      std::size_t length = 1;
      while (length < word.size() && base::is_digit(word[length]) == digits) {
        ++length;
      }
      std::string run = base::lower(word.substr(0, length));
      word.remove_prefix(length);
      run.erase(0, run.find_first_not_of('0'));
      tokens.emplace_back(!digits, digits ? run.size() : 0, run);
    }
  }
  return tokens;
}

std::tuple<Tokens, int, Tokens> sort_key(std::string_view version) {
  if (version.size() > 1 && version[0] == 'v' && base::is_digit(version[1])) {
    version.remove_prefix(1);
  }
  const auto end = std::min(version.find_first_not_of("0123456789."), version.size());
  Tokens numbers = tokenise(version.substr(0, end));
  while (!numbers.empty() && numbers.back() == Token()) {
    numbers.pop_back();
  }
  const Tokens ending = tokenise(version.substr(end));
  if (ending.empty()) {
    return {numbers, 0, ending};
  }
  const bool later = version[end] == '+' || std::get<std::string>(ending[0]) == "post";
  return {numbers, later ? 1 : -1, ending};
}

} // namespace

bool is_older(std::string_view version, std::string_view than) {
  return sort_key(version) < sort_key(than);
}

} // namespace cupack::package
