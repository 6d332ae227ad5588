#include "image/ptx_tokens.hpp"

#include "base/text.hpp"
#include "image/bytes.hpp"

#include <algorithm>

namespace cupack::image {
namespace {

bool is_name_character(char c) { return base::is_alnum(c) || c == '_' || c == '$' || c == '%'; }

/// `text` is not empty.
std::size_t token_size(std::string_view text) {
  std::size_t size = 1;
  if (text[0] == '"') {
    while (size < text.size() && text[size] != '"' && text[size] != '\n') {
      size += text[size] == '\\' ? 2 : 1;
    }
    return std::min(size + 1, text.size());
  }
  if (text[0] == '.' || is_name_character(text[0])) {
    const bool number = base::is_digit(text[0]);
    while (size < text.size() && (is_name_character(text[size]) || (number && text[size] == '.'))) {
      ++size;
    }
  }
  return size;
}

} // namespace

PtxTokens::PtxTokens(std::string_view text) : rest_(text.substr(0, text.find('\0'))) { advance(); }

std::string_view PtxTokens::next() {
  const auto token = token_;
  if (token.empty()) {
    throw damaged("the PTX ends within a declaration");
  }
  advance();
  return token;
}

bool PtxTokens::accept(std::string_view token) {
  const bool found = token_ == token;
  if (found) {
    advance();
  }
  return found;
}

void PtxTokens::skip_group(std::string_view open, std::string_view close) {
  for (std::size_t depth = 1; depth > 0;) {
    const auto token = next();
    if (token == open) {
      ++depth;
    } else if (token == close) {
      --depth;
    }
  }
}

void PtxTokens::skip_blanks() {
  const auto skip_past = [this](std::string_view end) {
    const auto found = rest_.find(end, 2);
    rest_.remove_prefix(found == std::string_view::npos ? rest_.size() : found + end.size());
  };
  while (!rest_.empty()) {
    if (rest_[0] == ' ' || (rest_[0] >= '\t' && rest_[0] <= '\r')) {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("//")) {
      skip_past("\n");
    } else if (rest_.starts_with("/*")) {
      skip_past("*/");
    } else {
      return;
    }
  }
}

void PtxTokens::advance() {
  skip_blanks();
  token_ = rest_.substr(0, rest_.empty() ? 0 : token_size(rest_));
  rest_.remove_prefix(token_.size());
}

} // namespace cupack::image
