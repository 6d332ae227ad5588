#include "base/error.hpp"
#include "fuzz/harness.hpp"
#include "target/compatibility.hpp"
#include "target/grammar.hpp"

namespace cupack::fuzz {

void targets(std::string_view input) {
  using namespace target;
  if (const auto named = Target::from_name(input)) {
    require(named->name() == input, "a target has one name");
  }
  if (const auto version = CudaVersion::parse(input)) {
    require(CudaVersion::parse(version->text()) == version, "a version reads back");
  }
  cuda_of_driver_release(input);

  int refusals = 0;
  for (const auto dialect : {Dialect::cupack, Dialect::cmake, Dialect::torch}) {
    Request request;
    try {
      request = parse_request(input, dialect);
    } catch (const base::Error& error) {
      require(error.kind() == base::ErrorKind::usage, "a bad target is a usage error");
      ++refusals;
      continue;
    }
    require(parse_request(request.text()) == request, "a request reads back");
  }
  if (refusals == 3) {
    Filter filter;
    filter.add(input);
    static const Targets build = parse_targets("75+ptx,90,90a,100f,120+ptx");
    for (const auto& passed : filter.apply(build)) {
      require(passed.can_exist(), "a filter gives real targets");
    }
  }
}

} // namespace cupack::fuzz
