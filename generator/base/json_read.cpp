#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <simdjson.h>
#include <string>
#include <string_view>

namespace cupack::base {
namespace {

namespace dom = simdjson::dom;
namespace ondemand = simdjson::ondemand;

constexpr std::size_t max_depth = 64;
static_assert(Json::spare_capacity >= simdjson::SIMDJSON_PADDING);

void check_parsed(simdjson::error_code code) {
  if (code != simdjson::SUCCESS) {
    throw failure(fmt::format("not valid JSON ({})", simdjson::error_message(code)));
  }
}

template <class Value>
Value checked(simdjson::simdjson_result<Value> result) {
  check_parsed(result.error());
  return std::move(result).value_unsafe();
}

} // namespace

class JsonReader {
public:
  static Json read(dom::element element) {
    switch (element.type()) {
    case dom::element_type::ARRAY:
      return read_array(element.get_array().value_unsafe());
    case dom::element_type::OBJECT:
      return read_object(element.get_object().value_unsafe());
    case dom::element_type::STRING:
      return element.get_string().value_unsafe();
    case dom::element_type::INT64:
      return element.get_int64().value_unsafe();
    case dom::element_type::UINT64:
    case dom::element_type::DOUBLE:
      return element.get_double().value_unsafe();
    case dom::element_type::BOOL:
      return element.get_bool().value_unsafe();
    default:
      return nullptr;
    }
  }

  Json skim_object(ondemand::object object, Json::Route skip, std::size_t depth) {
    Json out = Json::object();
    out.members_.reserve(likely_size_.at(depth));
    for (auto result : object) {
      auto field = checked(std::move(result));
      const auto key = checked(field.unescaped_key());
      out.members_.push_back({std::string(key), skim(field.value(), key, skip, depth + 1)});
    }
    likely_size_.at(depth) = std::min<std::size_t>(out.members_.size(), 8);
    sort_members(out);
    return out;
  }

private:
  static Json read_array(dom::array array) {
    Json out = Json::array();
    out.items_.reserve(array.size());
    for (const auto item : array) {
      out.items_.push_back(read(item));
    }
    return out;
  }

  static Json read_object(dom::object object) {
    Json out = Json::object();
    out.members_.reserve(object.size());
    for (const auto field : object) {
      out.members_.push_back({std::string(field.key), read(field.value)});
    }
    sort_members(out);
    return out;
  }

  /// `key` is what leads to `value`, and is empty for an array's item.
  Json skim(ondemand::value& value, std::string_view key, Json::Route skip, std::size_t depth) {
    const bool on_route = !skip.empty() && (skip.front() == "*" || skip.front() == key);
    if (on_route && skip.size() == 1) {
      return nullptr;
    }
    skip = on_route ? skip.subspan(1) : Json::Route();
    check_parsed(depth > max_depth + 1 ? simdjson::DEPTH_ERROR : simdjson::SUCCESS);
    switch (checked(value.type())) {
    case ondemand::json_type::array: {
      Json out = Json::array();
      for (auto result : checked(value.get_array())) {
        auto item = checked(result);
        out.items_.push_back(skim(item, {}, skip, depth + 1));
      }
      return out;
    }
    case ondemand::json_type::object:
      return skim_object(checked(value.get_object()), skip, depth);
    case ondemand::json_type::string:
      return checked(value.get_string());
    case ondemand::json_type::boolean:
      return checked(value.get_bool());
    default:
      return skim_scalar(value);
    }
  }

  /// Fractions go to Json::parse: simdjson 3.0's On-Demand parser misreads those with many digits.
  static Json skim_scalar(ondemand::value& value) {
    const auto token = value.raw_json_token();
    std::int64_t whole = 0;
    return value.get_int64().get(whole) == simdjson::SUCCESS ? Json(whole) : Json::parse(token);
  }

  static void sort_members(Json& object) {
    auto& members = object.members_;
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

  /// For each depth, how many members to reserve room for. The On-Demand parser does not count them
  /// ahead, so the last object at that depth is the guess.
  std::array<std::size_t, max_depth + 2> likely_size_{};
};

Json Json::parse(std::string_view text) {
  dom::parser parser;
  check_parsed(text.empty() ? simdjson::EMPTY : parser.allocate(text.size(), max_depth));
  return JsonReader::read(checked(parser.parse(text.data(), text.size())));
}

Json Json::skim(const std::string& text, Route skip) {
  std::string copy;
  if (text.capacity() < text.size() + spare_capacity) {
    copy.reserve(text.size() + spare_capacity);
    copy = text;
  }
  const std::string& padded = copy.empty() ? text : copy;
  ondemand::parser parser;
  auto document = checked(parser.iterate(padded.data(), padded.size(), padded.capacity()));
  Json json = JsonReader().skim_object(checked(document.get_object()), skip, 1);
  check_parsed(document.current_location().error() == simdjson::OUT_OF_BOUNDS
                   ? simdjson::SUCCESS
                   : simdjson::TAPE_ERROR);
  return json;
}

} // namespace cupack::base
