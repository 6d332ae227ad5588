#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

// RapidJSON asks for this only under NDEBUG. Without it, each character of a string costs a call.
#define RAPIDJSON_FORCEINLINE __attribute__((always_inline))

// RapidJSON 1.1.0 adds to its stack's null pointer, only to compare the sum. That ends a fuzzer.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

namespace cupack::base {
namespace {

constexpr std::size_t max_depth = 64;

Error invalid_json(std::string_view why) {
  return failure(fmt::format("not valid JSON ({})", why));
}

/// RapidJSON would let the second half of a surrogate pair pass by itself, so strings are checked
/// once they are unescaped.
std::string checked_string(std::string_view text) {
  const bool ascii = std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; });
  for (auto rest = ascii ? std::string_view() : text; !rest.empty();) {
    const auto length = character_length(rest);
    if (length == 0) {
      throw invalid_json("a string is not UTF-8");
    }
    rest.remove_prefix(length);
  }
  return std::string(text);
}

/// RapidJSON has checked the syntax. Its own conversion does not round exactly.
Json number_of(std::string_view text) {
  const char* end = text.data() + text.size();
  std::int64_t whole = 0;
  if (const auto read = std::from_chars(text.data(), end, whole);
      read.ec == std::errc() && read.ptr == end) {
    return whole;
  }
  double real = 0;
  if (std::from_chars(text.data(), end, real).ec != std::errc()) {
    // from_chars() does not say whether the number is too large or too close to zero.
    static auto* const plain_locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
    real = ::strtod_l(std::string(text).c_str(), nullptr, plain_locale);
  }
  if (std::isinf(real)) {
    throw invalid_json("a number is too large");
  }
  return real;
}

/// The characters at the start of `text` that a number may have.
std::string_view leading_number(std::string_view text) {
  return text.substr(0, text.find_first_not_of("0123456789+-.eE"));
}

/// The quote that closes a string whose text begins at `start`, or `end`.
const char* closing_quote(const char* start, const char* end) {
  for (const char* at = start; at != end; ++at) {
    at = static_cast<const char*>(std::memchr(at, '"', end - at));
    if (at == nullptr) {
      break;
    }
    const char* backslashes = at;
    while (backslashes != start && backslashes[-1] == '\\') {
      --backslashes;
    }
    if ((at - backslashes) % 2 == 0) {
      return at;
    }
  }
  return end;
}

/// The bracket that closes a list or object whose contents begin at `at`, or `end`.
const char* closing_bracket(const char* at, const char* end) {
  for (std::size_t depth = 1; at != end; ++at) {
    if (*at == '"' && (at = closing_quote(at + 1, end)) == end) {
      break;
    }
    if (*at == '[' || *at == '{') {
      ++depth;
    } else if ((*at == ']' || *at == '}') && --depth == 0) {
      break;
    }
  }
  return at;
}

/// `text` with at most two digits in a row in any number, which leaves the syntax as right or wrong
/// as it was. Blanks keep everything at its offset.
std::string with_short_numbers(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (out.size() < text.size()) {
    const auto rest = text.substr(out.size());
    if (rest.front() == '"') {
      out += rest.substr(0, closing_quote(rest.data() + 1, rest.data() + rest.size()) -
                                rest.data() + 1);
    } else if (const auto number = leading_number(rest); number.empty()) {
      out += rest.front();
    } else {
      const auto end = out.size() + number.size();
      std::size_t digits = 0;
      for (const char c : number) {
        digits = is_digit(c) ? digits + 1 : 0;
        out.append(digits <= 2 ? 1 : 0, c);
      }
      out.resize(end, ' ');
    }
  }
  return out;
}

} // namespace

/// Builds a value from the events of RapidJSON's reader, which gives the methods their names.
/// RapidJSON is all in headers, so a program that links libcupack.a needs no JSON library.
class JsonReader : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonReader> {
public:
  static Json read(std::string_view text, Json::Route skip) {
    // RapidJSON refuses a number for its exponent or its length alone, as it does 0e999. It is then
    // shown short ones, while their values still come from `text`.
    auto json = JsonReader(text, text, skip).run();
    if (!json) {
      json = JsonReader(text, with_short_numbers(text), skip).run();
    }
    if (!json) {
      throw invalid_json("a number is too large");
    }
    return std::move(*json);
  }

  // NOLINTBEGIN(readability-identifier-naming)
  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  bool RawNumber(const char* shown, rapidjson::SizeType size, bool /*copy*/) {
    return add(number_of(stream_.begin_ == text_.data()
                             ? std::string_view(shown, size)
                             : leading_number(text_.substr(stream_.Tell() - size))));
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    return add(checked_string({text, size}));
  }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    members_of(open_.back().value).push_back({checked_string({text, size}), {}});
    return true;
  }
  bool StartArray() { return open(Json::Type::array); }
  bool StartObject() { return open(Json::Type::object); }
  bool EndArray(rapidjson::SizeType /*count*/) { return close(); }
  bool EndObject(rapidjson::SizeType /*count*/) { return close(); }
  // NOLINTEND(readability-identifier-naming)

private:
  /// A list or object that is being read.
  struct Open {
    Json value;
    bool on_route = false;
  };

  JsonReader(std::string_view text, std::string_view shown, Json::Route skip)
      : text_(text), stream_(shown.data(), shown.size()), skip_(skip) {}

  static Json::Members& members_of(Json& object) { return std::get<Json::Members>(object.value_); }

  /// Nothing if RapidJSON takes a number for too big.
  std::optional<Json> run() {
    const auto result =
        rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream_, *this);
    if (result.Code() == rapidjson::kParseErrorNumberTooBig) {
      return std::nullopt;
    }
    if (result.IsError()) {
      throw invalid_json(fmt::format("at byte {}: {}", result.Offset(),
                                     rapidjson::GetParseError_En(result.Code())));
    }
    if (stream_.Tell() != text_.size()) {
      throw invalid_json("it has a NUL");
    }
    return std::move(top_);
  }

  bool next_is_on_route() const {
    if (open_.empty()) {
      return !skip_.empty();
    }
    const auto& [parent, on_route] = open_.back();
    if (!on_route || open_.size() > skip_.size()) {
      return false;
    }
    const auto step = skip_[open_.size() - 1];
    return step == "*" ||
           (parent.type() == Json::Type::object && parent.members().back().key == step);
  }

  bool next_is_skipped() const { return open_.size() == skip_.size() && next_is_on_route(); }

  bool add(Json value) {
    if (next_is_skipped()) {
      value = nullptr;
    }
    if (open_.empty()) {
      top_ = std::move(value);
    } else if (auto& parent = open_.back().value; parent.type() == Json::Type::array) {
      parent.push(std::move(value));
    } else {
      members_of(parent).back().value = std::move(value);
    }
    return true;
  }

  bool open(Json::Type type) {
    if (open_.size() == max_depth) {
      throw invalid_json("it is nested too deeply");
    }
    if (next_is_skipped()) {
      // The reader will find it empty.
      stream_.src_ = closing_bracket(stream_.src_, stream_.end_);
    }
    Json value = type == Json::Type::object ? Json::object() : Json::array();
    if (type == Json::Type::object) {
      members_of(value).reserve(likely_size_.at(open_.size()));
    }
    open_.push_back({std::move(value), next_is_on_route()});
    return true;
  }

  bool close() {
    Json value = std::move(open_.back().value);
    open_.pop_back();
    if (value.type() == Json::Type::object) {
      likely_size_.at(open_.size()) = std::min<std::size_t>(members_of(value).size(), 8);
      sort_members(value);
    }
    return add(std::move(value));
  }

  static void sort_members(Json& object) {
    auto& members = members_of(object);
    const auto by_key = [](const auto& a, const auto& b) { return a.key < b.key; };
    if (!std::is_sorted(members.begin(), members.end(), by_key)) {
      std::sort(members.begin(), members.end(), by_key);
    }
    // Readers disagree on which of two equal keys wins, so a signed file must have none.
    const auto twice =
        std::adjacent_find(members.begin(), members.end(),
                           [](const auto& a, const auto& b) { return a.key == b.key; });
    if (twice != members.end()) {
      throw failure(fmt::format("the key {} appears twice", quote(twice->key)));
    }
  }

  std::string_view text_;
  rapidjson::MemoryStream stream_;
  Json::Route skip_;
  std::vector<Open> open_;
  Json top_;
  /// For each depth, how many members to reserve room for: as many as the last object there had.
  std::array<std::size_t, max_depth> likely_size_{};
};

Json Json::parse(std::string_view text) { return JsonReader::read(text, {}); }

Json Json::skim(std::string_view text, Route skip) {
  Json json = JsonReader::read(text, skip);
  if (json.type() != Type::object) {
    throw invalid_json("it is no object");
  }
  return json;
}

} // namespace cupack::base
