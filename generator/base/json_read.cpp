#include "base/error.hpp"
#include "base/format.hpp"
#include "base/json.hpp"

#include <algorithm>
#include <simdjson.h>

namespace cupack::base {

class JsonReader {
public:
  static Json convert(simdjson::dom::element element, std::string_view skip) {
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
  static Json convert_array(simdjson::dom::array array, std::string_view skip) {
    Json out = Json::array();
    out.items_.reserve(array.size());
    for (const auto item : array) {
      out.items_.push_back(convert(item, skip));
    }
    return out;
  }

  static Json convert_object(simdjson::dom::object object, std::string_view skip) {
    Json out = Json::object();
    auto& members = out.members_;
    members.reserve(object.size());
    for (const auto field : object) {
      const bool skipped = !skip.empty() && field.key == skip;
      members.push_back({std::string(field.key), skipped ? Json() : convert(field.value, skip)});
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

Json Json::parse(std::string_view text, std::string_view skip) {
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
