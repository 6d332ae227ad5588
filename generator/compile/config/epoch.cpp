#include "compile/config/epoch.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/text.hpp"

#include <ctime>

namespace cupack::compile {

Epoch choose_epoch(const std::optional<std::string>& recorded) {
  constexpr std::uint64_t year_9999 = 253'402'300'799;
  const auto given = recorded ? recorded : base::variable(epoch_variable);
  if (given && base::parse_unsigned(*given).value_or(base::no_limit) > year_9999) {
    throw base::usage_error(fmt::format("{} is {}", epoch_variable, base::quote(*given)),
                            "set it to a number of seconds since 1970");
  }
  return {given.value_or(std::to_string(std::time(nullptr))), given.has_value()};
}

} // namespace cupack::compile
