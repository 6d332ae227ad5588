#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"

#include <algorithm>
#include <simdjson.h>

namespace cupack::base {

class JsonReader {
public:
  static Json convert(simdjson::dom::element element, Json::Route skip) {
    using simdjson::dom::element_type;
    switch (element.type()) {
    case element_type::ARRAY:
      return convert_array(element.get_array().value_unsafe(), skip);
    case element_type::OBJECT:
      return convert_object(element.get_object().value_unsafe(), skip);
    case element_type::STRING:
      return element.get_string().value_unsafe();
    case element_type::INT64:
      return element.get_int64().value_unsafe();
    case element_type::UINT64:
    case element_type::DOUBLE:
      return element.get_double().value_unsafe();
    case element_type::BOOL:
      return element.get_bool().value_unsafe();
    default:
      return nullptr;
    }
  }

private:
  /// `key` is empty for an array's item.
  static Json convert_child(simdjson::dom::element child, std::string_view key, Json::Route skip) {
    if (skip.empty() || (skip.front() != "*" && skip.front() != key)) {
      return convert(child, {});
    }
    return skip.size() == 1 ? Json() : convert(child, skip.subspan(1));
  }

  static Json convert_array(simdjson::dom::array array, Json::Route skip) {
    Json out = Json::array();
    out.items_.reserve(array.size());
    for (const auto item : array) {
      out.items_.push_back(convert_child(item, {}, skip));
    }
    return out;
  }

  static Json convert_object(simdjson::dom::object object, Json::Route skip) {
    Json out = Json::object();
    auto& members = out.members_;
    members.reserve(object.size());
    for (const auto field : object) {
      members.push_back({std::string(field.key), convert_child(field.value, field.key, skip)});
    }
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
    return out;
  }
};

Json Json::parse(std::string_view text, Json::Route skip) {
  constexpr std::size_t max_depth = 64;
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  auto code = text.empty() ? simdjson::EMPTY : parser.allocate(text.size(), max_depth);
  if (code == simdjson::SUCCESS) {
    code = parser.parse(text.data(), text.size()).get(root);
  }
  if (code != simdjson::SUCCESS) {
    throw failure(fmt::format("not valid JSON ({})", simdjson::error_message(code)));
  }
  return JsonReader::convert(root, skip);
}

} // namespace cupack::base
