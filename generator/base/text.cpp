#include "base/text.hpp"

#include "base/error.hpp"
#include "base/format.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <iconv.h>
#include <memory>
#include <numeric>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

namespace cupack::base {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t best =
          std::min({row[j] + 1, row[j + 1] + 1, diagonal + (c == b[j] ? 0 : 1)});
      diagonal = row[j + 1];
      row[j + 1] = best;
    }
  }
  return row.back();
}

/// Half a surrogate pair is encoded as if it were a character. That is not valid UTF-8, so a parser
/// refuses it, and can say where it is. An odd byte at the end is dropped.
std::string decode_utf16(std::string_view bytes, bool little_endian) {
  const iconv_t opened = ::iconv_open("UTF-8", little_endian ? "UTF-16LE" : "UTF-16BE");
  if (opened == reinterpret_cast<iconv_t>(-1)) {
    throw failure("the C library cannot decode UTF-16", "save the file as UTF-8");
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string text(bytes.size() / 2 * 3, '\0'); // Two bytes never become more than three.
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  while (::iconv(opened, &in, &in_left, &out, &out_left) == SIZE_MAX && in_left >= 2) {
    const unsigned high = static_cast<unsigned char>(in[little_endian ? 1 : 0]);
    const unsigned low = static_cast<unsigned char>(in[little_endian ? 0 : 1]);
    for (const unsigned byte :
         {0xE0 | high >> 4, 0x80 | (high & 15) << 2 | low >> 6, 0x80 | (low & 63)}) {
      *out++ = static_cast<char>(byte);
    }
    out_left -= 3;
    in += 2;
    in_left -= 2;
  }
  text.resize(text.size() - out_left);
  return text;
}

std::string shift_case(std::string_view text, char from, char to) {
  std::string out(text);
  for (char& c : out) {
    if (c >= from && c < from + 26) {
      c = static_cast<char>(c - from + to);
    }
  }
  return out;
}

} // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (auto at = text.find_first_not_of(separators); at != std::string_view::npos;) {
    const auto end = text.find_first_of(separators, at);
    pieces.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::vector<std::string_view> lines(std::string_view text) {
  std::vector<std::string_view> out;
  while (!text.empty()) {
    const auto end = std::min(text.find('\n'), text.size());
    auto line = text.substr(0, end);
    if (line.ends_with('\r')) {
      line.remove_suffix(1);
    }
    out.push_back(line);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return out;
}

std::string join(const Strings& words, std::string_view separator) {
  std::string out;
  for (const auto& word : words) {
    if (&word != words.data()) {
      out += separator;
    }
    out += word;
  }
  return out;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (auto at = text.find(from); !from.empty() && at != std::string_view::npos;
       at = text.find(from)) {
    out += text.substr(0, at);
    out += to;
    text.remove_prefix(at + from.size());
  }
  out += text;
  return out;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool contains(const Strings& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

void append(Strings& words, const Strings& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string lower(std::string_view text) { return shift_case(text, 'A', 'a'); }

std::string upper(std::string_view text) { return shift_case(text, 'a', 'A'); }

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_alnum(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string c_identifier(std::string_view text) {
  std::string out(text.empty() || is_digit(text[0]) ? "_" : "");
  for (const char c : text) {
    out += is_alnum(c) ? c : '_';
  }
  return out;
}

bool is_cpp_keyword(const std::string& word) {
  constexpr std::string_view keywords =
      " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t"
      " char16_t char32_t class co_await co_return co_yield compl concept const const_cast"
      " consteval constexpr constinit continue decltype default delete do double dynamic_cast"
      " else enum explicit export extern false float for friend goto if inline int long mutable"
      " namespace new noexcept not not_eq nullptr operator or or_eq private protected public"
      " register reinterpret_cast requires return short signed sizeof static static_assert"
      " static_cast struct switch template this thread_local throw true try typedef typeid"
      " typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq ";
  return contains(keywords, ' ' + word + ' ');
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, code] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (code != std::errc() || end != text.data() + text.size()) {
    return std::nullopt;
  }
  return value;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string out;
  out.reserve(bytes.size() * 2);
  for (const char c : bytes) {
    out += digits[static_cast<unsigned char>(c) >> 4];
    out += digits[c & 15];
  }
  return out;
}

std::optional<std::string> from_hex(std::string_view hex) {
  if (hex.size() % 2 != 0) {
    return std::nullopt;
  }
  std::string out(hex.size() / 2, '\0');
  for (std::size_t i = 0; i < out.size(); ++i) {
    const char* pair = hex.data() + 2 * i;
    unsigned char byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) {
      return std::nullopt;
    }
    out[i] = static_cast<char>(byte);
  }
  return out;
}

std::string printable(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7F) {
      out += fmt::format("\\x{:02x}", byte);
    } else {
      out += c;
    }
  }
  return out;
}

std::string quote(std::string_view text) { return fmt::format("'{}'", printable(text)); }

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string human_size(std::uint64_t bytes) {
  if (bytes < 1000) {
    return fmt::format("{} B", bytes);
  }
  constexpr std::string_view prefixes = "kMGTPE";
  double value = static_cast<double>(bytes) / 1000;
  std::size_t prefix = 0;
  for (; value >= 999.95; ++prefix) {
    value /= 1000;
  }
  return fmt::format("{:.1f} {}B", value, prefixes[prefix]);
}

std::string did_you_mean(std::string_view word, const Strings& candidates) {
  const std::string* best = nullptr;
  std::size_t least = std::max<std::size_t>(2, word.size() / 3) + 1;
  for (const auto& candidate : candidates) {
    if (const auto distance = edit_distance(lower(word), lower(candidate)); distance < least) {
      least = distance;
      best = &candidate;
    }
  }
  return best != nullptr ? fmt::format("did you mean {}?", quote(*best)) : std::string();
}

std::string decode_text(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return decode_utf16(bytes.substr(2), bytes[0] == '\xFF');
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) {
    bytes.remove_prefix(3);
  }
  return std::string(bytes);
}

std::size_t character_length(std::string_view text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  unsigned ignored = 0;
  return rapidjson::UTF8<>::Decode(stream, &ignored) ? stream.Tell() : 0;
}

std::string escape_non_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const auto length = character_length(bytes);
    if (length > 0) {
      text += bytes.substr(0, length);
    } else {
      text += '\0' + to_hex(bytes.substr(0, 1));
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::string unescape_non_utf8(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = text[at] == '\0' ? from_hex(text.substr(at + 1, 2)).value_or("") : "";
    bytes += byte.empty() ? text[at] : byte[0];
    at += 2 * byte.size();
  }
  return bytes;
}

} // namespace cupack::base
