#include "base/json.hpp"

#include "base/error.hpp"
#include "base/format.hpp"

#include <algorithm>
#include <array>

namespace cupack::base {
namespace {

const char* describe(Json::Type type) {
  constexpr std::array names{"null",     "true or false", "a whole number", "a number",
                             "a string", "a list",        "an object"};
  return names.at(static_cast<std::size_t>(type));
}

template <class Members>
auto position_of(Members& members, std::string_view key) {
  return std::lower_bound(members.begin(), members.end(), key,
                          [](const Json::Member& member, std::string_view wanted) {
                            return member.key.compare(wanted) < 0;
                          });
}

} // namespace

Json::Json() = default;
Json::Json(std::nullptr_t) {}
Json::Json(bool value) : value_(value) {}
Json::Json(std::int64_t value) : value_(value) {}
Json::Json(double value) : value_(value) {}
Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(std::string_view value) : Json(std::string(value)) {}
Json::Json(const char* value) : Json(std::string(value)) {}
Json::Json(const Strings& values) : value_(Items(values.begin(), values.end())) {}
Json::Json(const Json&) = default;
Json::Json(Json&&) noexcept = default;
Json& Json::operator=(const Json&) = default;
Json& Json::operator=(Json&&) noexcept = default;
Json::~Json() = default;

Json Json::array() {
  Json out;
  out.value_.emplace<Items>();
  return out;
}

Json Json::object(std::initializer_list<Field> fields) {
  Json out;
  out.value_.emplace<Members>().reserve(fields.size());
  for (const auto& field : fields) {
    out.set(field.key, std::move(field.value));
  }
  return out;
}

void Json::expect(Type wanted) const {
  if (type() != wanted) {
    throw failure(fmt::format("expected {} but found {}", describe(wanted), describe(type())));
  }
}

bool Json::boolean() const {
  expect(Type::boolean);
  return std::get<bool>(value_);
}

std::int64_t Json::integer() const {
  expect(Type::integer);
  return std::get<std::int64_t>(value_);
}

std::uint64_t Json::natural() const {
  if (integer() < 0) {
    throw failure(fmt::format("expected a number that is not negative but found {}", integer()));
  }
  return integer();
}

double Json::number() const {
  if (type() == Type::integer) {
    return static_cast<double>(integer());
  }
  expect(Type::real);
  return std::get<double>(value_);
}

const std::string& Json::string() const {
  expect(Type::string);
  return std::get<std::string>(value_);
}

Strings Json::strings() const {
  Strings out;
  for (const auto& item : items()) {
    out.push_back(item.string());
  }
  return out;
}

const std::vector<Json>& Json::items() const {
  expect(Type::array);
  return std::get<Items>(value_);
}

const std::vector<Json::Member>& Json::members() const {
  expect(Type::object);
  return std::get<Members>(value_);
}

const Json* Json::find(std::string_view key) const {
  const auto& all = members();
  const auto found = position_of(all, key);
  const bool present = found != all.end() && found->key == key && !found->value.is_null();
  return present ? &found->value : nullptr;
}

const Json& Json::at(std::string_view key) const {
  if (const Json* value = find(key)) {
    return *value;
  }
  throw failure(fmt::format("the key {} is missing", quote(key)));
}

Json& Json::set(std::string_view key, Json value) {
  expect(Type::object);
  auto& all = std::get<Members>(value_);
  const auto found = position_of(all, key);
  if (found != all.end() && found->key == key) {
    found->value = std::move(value);
  } else {
    all.insert(found, Member{std::string(key), std::move(value)});
  }
  return *this;
}

Json& Json::push(Json value) {
  expect(Type::array);
  std::get<Items>(value_).push_back(std::move(value));
  return *this;
}

bool Json::operator==(const Json& other) const { return value_ == other.value_; }

} // namespace cupack::base
