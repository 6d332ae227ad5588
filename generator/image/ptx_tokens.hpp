#pragma once

#include <string_view>

namespace cupack::image {

/// Splits PTX into directives (".entry"), names, numbers, strings and single signs, and drops
/// comments. The text ends at its first NUL, as it does for the driver.
class PtxTokens {
public:
  explicit PtxTokens(std::string_view text);

  /// Empty at the end.
  std::string_view peek() const { return token_; }
  /// Throws at the end.
  std::string_view next();
  /// Takes the next token if it is `token`.
  bool accept(std::string_view token);
  /// After `open`: takes everything up to and including its `close`.
  void skip_group(std::string_view open, std::string_view close);

private:
  void skip_blanks();
  void advance();

  std::string_view rest_;
  std::string_view token_;
};

} // namespace cupack::image
