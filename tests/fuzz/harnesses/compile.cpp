#include "compile/exec/depfile.hpp"
#include "compile/inputs/observed_reads.hpp"
#include "compile/output/flat_folder.hpp"
#include "compile/plan/dry_run_plan.hpp"
#include "fuzz/harness.hpp"
#include "tree/record.hpp"

#include <set>

namespace cupack::fuzz {

void depfile(std::string_view input) {
  for (const auto parse : {compile::parse_depfile, compile::parse_depfile_by_lines}) {
    require(!base::contains(parse(input), ""), "no path is empty");
  }
}

void plan(std::string_view input) {
  const auto read = compile::read_plan(toolchain::parse_dry_run(input), {"given.fatbin"}, "result");
  std::set<std::string> made{"given.fatbin"};
  for (const auto& step : read.steps) {
    require(!step.arguments.empty(), "a step has a program");
    for (const auto& name : step.outputs) {
      require(made.insert(name).second, "one step makes each file");
    }
    for (const auto& name : step.inputs) {
      require(made.contains(name), "a step comes after those that make its inputs");
    }
  }
  require(made.contains(read.result), "some step makes the result");
}

void reads(std::string_view input) {
  const auto decode = [](std::string_view bytes) {
    auto list = compile::ObservedReads::decode(bytes);
    return list ? std::move(*list) : throw base::failure("it is no list of reads");
  };
  require_stable(
      decode(input), [](const auto& list) { return list.encode(); }, decode);
}

void records(std::string_view input) {
  for (const auto& entry : compile::FlatFolder::parse_record(input)) {
    require(!base::contains(entry.first, "/"), "a flat file lies in its folder");
  }
  const auto write = [](const tree::Record& record) { return tree::write_record(record, "{}"); };
  const auto read = [](std::string_view text) { return tree::parse_record(text, "{}"); };
  require_stable(read(write({}) + std::string(input)), write, read);
}

} // namespace cupack::fuzz
