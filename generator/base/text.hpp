#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cupack::base {

using Strings = std::vector<std::string>;

std::string_view trim(std::string_view text);
/// The non-empty pieces between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
/// Every line, empty ones too, without its LF or CRLF.
std::vector<std::string_view> lines(std::string_view text);
std::string join(const Strings& words, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& words, std::string_view word);
void append(Strings& words, const Strings& more);

// ASCII only, whatever the locale.
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool is_digit(char c);
bool is_alnum(char c);
/// `text` with every character that a C identifier cannot hold turned into '_'.
std::string c_identifier(std::string_view text);
/// Of C++20, with GNU's "typeof".
bool is_cpp_keyword(const std::string& word);

/// Decimal digits and nothing else.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);
std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);

/// `text` with control characters written as \xNN, so that it cannot steer a terminal.
std::string printable(std::string_view text);
/// Printable, in single quotes: how messages show a name or a path.
std::string quote(std::string_view text);
/// "1 image", "2 images".
std::string count_of(std::size_t count, std::string_view noun);
/// "812 B", "23.4 kB", "1.2 GB".
std::string human_size(std::uint64_t bytes);
/// "did you mean 'x'?" if a candidate is close to `word`, else empty.
std::string did_you_mean(std::string_view word, const Strings& candidates);

/// The UTF-8 text of a file that a person saved: drops a byte order mark and decodes UTF-16.
std::string decode_text(std::string_view bytes);

/// The length of the UTF-8 character that `text` begins with, or 0 if it is not well-formed.
std::size_t character_length(std::string_view text);

/// Makes a file's name, a flag or a variable fit for JSON, which holds only UTF-8. Each byte that
/// is not part of a character becomes a NUL, which none of those can hold, and two hex digits.
std::string escape_non_utf8(std::string_view bytes);
std::string unescape_non_utf8(std::string_view text);

} // namespace cupack::base
