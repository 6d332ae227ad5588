#include "target/grammar.hpp"

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace cupack::target {
namespace {

constexpr std::string_view separators = ",; \t\r\n";
constexpr const char* spellings =
    "write 90, 9.0 or sm_90 for machine code, compute_90 for PTX, 90+ptx for both, or native";

struct TorchName {
  std::string_view name;
  std::string_view targets;
};

constexpr std::array<TorchName, 15> torch_names{{
    {"kepler+tesla", "3.7"},
    {"kepler", "3.5+ptx"},
    {"maxwell+tegra", "5.3"},
    {"maxwell", "5.0 5.2+ptx"},
    {"pascal", "6.0 6.1+ptx"},
    {"volta+tegra", "7.2"},
    {"volta", "7.0+ptx"},
    {"turing", "7.5+ptx"},
    {"ampere+tegra", "8.7"},
    {"ampere", "8.0 8.6+ptx"},
    {"ada", "8.9+ptx"},
    {"hopper", "9.0+ptx"},
    {"blackwell+tegra", "11.0"},
    {"blackwell", "10.0 10.3 12.0 12.1+ptx"},
    {"rubin", "10.7+ptx"},
}};

/// The words that stand for targets without naming them, as Request::text writes them.
constexpr std::array<std::pair<std::string_view, bool Request::*>, 6> keywords{{
    {"native", &Request::native},
    {"native?", &Request::native_if_present},
    {"all", &Request::all},
    {"all-major", &Request::all_major},
    {"newest-real", &Request::newest},
    {"newest-virtual", &Request::newest_ptx},
}};

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  const bool found = text.ends_with(suffix);
  text.remove_suffix(found ? suffix.size() : 0);
  return found;
}

base::Error not_a_target(std::string_view word, std::string hint = spellings) {
  return base::usage_error(fmt::format("{} is not a target", base::quote(word)), std::move(hint));
}

/// The one or two targets of a word. `rest` is `word` in lower case, without its "?".
Targets parse_word(std::string_view word, std::string_view rest, Dialect dialect) {
  const bool both = take_suffix(rest, "+ptx");
  const bool real = !both && take_suffix(rest, "-real");
  const bool is_virtual = !both && !real && take_suffix(rest, "-virtual");
  const bool compute = take_prefix(rest, "compute_");
  const bool sm = !compute && (take_prefix(rest, "sm_") || take_prefix(rest, "sm"));

  Target target;
  if (take_suffix(rest, "a")) {
    target.scope = Scope::exact;
  } else if (take_suffix(rest, "f")) {
    target.scope = Scope::family;
  }
  const auto capability = Capability::parse(rest);
  if (!capability || (compute && (both || real)) || (sm && is_virtual)) {
    throw not_a_target(word);
  }
  target.capability = *capability;
  if (!target.can_exist()) {
    throw not_a_target(word, "'a' targets begin with 90a, and 'f' targets with 100f");
  }
  if (compute || is_virtual) {
    return {target.as_ptx()};
  }
  if (both || (dialect == Dialect::cmake && !real && !sm)) {
    return {target, target.as_ptx()};
  }
  return {target};
}

Request parse_one(std::string_view word, Dialect dialect) {
  const std::string lowered = base::lower(word);
  Request request;
  for (const auto& [keyword, flag] : keywords) {
    if (lowered == keyword) {
      request.*flag = true;
      return request;
    }
  }
  if (lowered == "newest" || lowered == "newest+ptx") {
    return {.newest = true, .newest_ptx = lowered != "newest" || dialect == Dialect::cmake};
  }
  if (dialect == Dialect::torch) {
    for (const auto& [name, targets] : torch_names) {
      if (lowered == name) {
        return parse_request(targets);
      }
    }
  }
  std::string_view rest = lowered;
  auto& targets = take_suffix(rest, "?") ? request.if_supported : request.required;
  targets = parse_word(word, rest, dialect);
  return request;
}

} // namespace

void Request::add(const Request& other) {
  required.insert(other.required.begin(), other.required.end());
  if_supported.insert(other.if_supported.begin(), other.if_supported.end());
  std::erase_if(if_supported, [&](const Target& target) { return required.contains(target); });
  for (const auto& [keyword, flag] : keywords) {
    this->*flag = this->*flag || other.*flag;
  }
  native_if_present = native_if_present && !native;
}

std::string Request::text() const {
  auto words = names(required);
  for (const auto& target : if_supported) {
    words.push_back(target.name() + '?');
  }
  for (const auto& [keyword, flag] : keywords) {
    if (this->*flag) {
      words.emplace_back(keyword);
    }
  }
  return base::join(words, ",");
}

Request parse_request(std::string_view text, Dialect dialect) {
  const auto words = base::split(text, separators);
  if (words.empty()) {
    throw base::usage_error(fmt::format("the list of targets {} is empty", base::quote(text)),
                            spellings);
  }
  Request request;
  for (const auto word : words) {
    request.add(parse_one(word, dialect));
  }
  return request;
}

Targets parse_targets(std::string_view text) {
  auto request = parse_request(text);
  if (std::any_of(keywords.begin(), keywords.end(),
                  [&](const auto& keyword) { return request.*keyword.second; })) {
    throw base::usage_error(
        fmt::format(
            "{} must name its targets: native, newest, all and all-major have no meaning here",
            base::quote(text)),
        "write a list such as 80,90");
  }
  request.required.merge(request.if_supported);
  return request.required;
}

std::pair<Relation, std::string_view> split_relation(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, Relation>, 6> signs{{{"<=", Relation::at_most},
                                                                        {">=", Relation::at_least},
                                                                        {"==", Relation::equal},
                                                                        {"<", Relation::less},
                                                                        {">", Relation::greater},
                                                                        {"=", Relation::equal}}};
  text = base::trim(text);
  for (const auto& [sign, relation] : signs) {
    if (take_prefix(text, sign)) {
      return {relation, base::trim(text)};
    }
  }
  return {Relation::equal, text};
}

void Filter::add(std::string_view text) {
  const auto items = base::split(text, ",;");
  if (items.empty()) {
    throw not_a_target(text);
  }
  for (const auto item : items) {
    const auto [relation, rest] = split_relation(item);
    const Targets targets = parse_targets(rest);
    if (relation == Relation::equal) {
      named_.insert(targets.begin(), targets.end());
    } else if (targets.size() == 1 && targets.begin()->scope == Scope::plain) {
      conditions_.push_back({relation, targets.begin()->capability});
    } else {
      throw not_a_target(item, "compare with one plain number, as in \">=80\"");
    }
  }
}

Targets Filter::apply(const Targets& build) const {
  if (named_.empty() && conditions_.empty()) {
    return build;
  }
  Targets passed;
  for (const auto& target : build) {
    bool named = false;
    for (const auto& name : named_) {
      if (name.capability != target.capability || (name.is_ptx() && !target.is_ptx())) {
        continue;
      }
      named = true;
      const Scope scope = name.scope == Scope::plain ? target.scope : name.scope;
      passed.insert({target.capability, scope, target.code});
    }
    const auto holds = [&](const auto& condition) { return condition.holds(target.capability); };
    if (!named && !conditions_.empty() &&
        std::all_of(conditions_.begin(), conditions_.end(), holds)) {
      passed.insert(target);
    }
  }
  return passed;
}

} // namespace cupack::target
