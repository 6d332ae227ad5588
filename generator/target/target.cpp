#include "target/target.hpp"

#include "base/text.hpp"

namespace cupack::target {

std::optional<Target> Target::from_name(std::string_view name) {
  Target target;
  target.code = name.starts_with("compute_") ? Code::ptx : Code::machine;
  auto number = name.substr(name.find('_') + 1);
  if (number.ends_with('a') || number.ends_with('f')) {
    target.scope = number.back() == 'a' ? Scope::exact : Scope::family;
    number.remove_suffix(1);
  }
  const auto capability = Capability::parse(number);
  if (!capability) {
    return std::nullopt;
  }
  target.capability = *capability;
  return target.name() == name && target.can_exist() ? std::optional(target) : std::nullopt;
}

std::string Target::name() const {
  std::string text = (is_ptx() ? "compute_" : "sm_") + std::to_string(capability.number());
  if (scope != Scope::plain) {
    text += scope == Scope::exact ? 'a' : 'f';
  }
  return text;
}

bool Target::can_exist() const {
  return scope == Scope::plain || capability.major >= (scope == Scope::exact ? 9 : 10);
}

std::vector<std::string> names(const Targets& targets) {
  std::vector<std::string> out;
  for (const auto& target : targets) {
    out.push_back(target.name());
  }
  return out;
}

std::string list(const Targets& targets) { return base::join(names(targets), ", "); }

} // namespace cupack::target
