#include "compile/modules/offline_link.hpp"

#include "base/format.hpp"
#include "base/stopwatch.hpp"
#include "image_info/device_code.hpp"
#include "target/compatibility.hpp"
#include "toolchain/target_choice.hpp"

namespace cupack::compile {
namespace {

/// nvlink passes over an input that it cannot use with at most a warning.
void check_usable(std::string_view bytes, const target::Target& target) {
  target::Targets all;
  bool only_linked_code = false;
  for (const auto& entry : image_info::read_device_code(bytes)) {
    all.insert(entry.target);
    if (target::runs_on(entry.target, target.capability)) {
      if (entry.relocatable || entry.target.is_ptx()) {
        return;
      }
      only_linked_code = true;
    }
  }
  if (only_linked_code) {
    throw base::failure("its machine code is not relocatable",
                        "build it as a module of kind \"relocatable\", or with nvcc -rdc=true");
  }
  throw base::failure(fmt::format("it is for {}, not {}",
                                  all.empty() ? "no GPU" : target::list(all), target.name()),
                      "build it for that target, or as PTX");
}

} // namespace

LinkedCubin link_offline(const std::vector<base::Path>& inputs, const target::Target& target,
                         const toolchain::Toolchain& toolchain) {
  if (!toolchain.supports(target)) {
    throw toolchain::unsupported(target, toolchain);
  }
  if (!toolchain.tools.contains("nvlink")) {
    throw base::failure("the toolkit has no nvlink", "install the whole toolkit");
  }
  const base::Stopwatch clock;
  const base::TempFolder scratch;
  LinkedCubin linked;
  std::map<std::string, std::string> originals;
  const auto run_tool = [&](const std::string& tool, base::Strings arguments) {
    arguments.insert(arguments.begin(),
                     {toolchain.tools.at(tool).string(), "-arch=" + target.name(), "-m64"});
    const auto outcome = os::run({arguments, scratch.path(), toolchain.step_environment()});
    auto said = outcome.out + outcome.err;
    for (const auto& [stand_in, original] : originals) {
      said = base::replace_all(said, stand_in, original);
    }
    if (!outcome.ok()) {
      throw base::failure(
          fmt::format("{} {}:\n{}", tool, outcome.ending(), base::trim(said)),
          base::contains(said, "Undefined reference") ? "add the input that defines it" : "");
    }
    linked.log += said;
  };

  base::Strings arguments{"-o", "linked.cubin"};
  std::set<base::Sha256> seen;
  for (const auto& input : inputs) {
    auto bytes = base::read_file(input);
    if (!seen.insert(base::Sha256::of(bytes)).second) {
      continue;
    }
    try {
      check_usable(bytes, target);
    } catch (const base::Error& error) {
      throw error.within("cannot link " + base::quote(input.string()));
    }
    // The tools go by a file's ending, and we by its contents.
    const auto format = image::format_of(bytes);
    const auto stem = fmt::format("cupack_input_{}.", seen.size());
    const auto name = stem + (format == image::Format::fatbin ? "fatbin" : "cubin");
    originals[name] = input.string();
    if (format == image::Format::ptx) {
      originals[stem + "ptx"] = input.string();
      base::write_file(scratch.path() / (stem + "ptx"), bytes.c_str());
      run_tool("ptxas", {"--compile-only", stem + "ptx", "-o", name});
    } else {
      base::write_file(scratch.path() / name, bytes);
    }
    arguments.push_back(name);
  }
  for (const auto& folder : toolchain.library_folders()) {
    if (base::is_file(folder + "/libcudadevrt.a")) {
      base::append(arguments, {"-L" + folder, "-lcudadevrt"});
      break;
    }
  }
  run_tool("nvlink", arguments);
  linked.cubin = base::read_file(scratch.path() / "linked.cubin");
  linked.elapsed_ms = clock.elapsed_ms();
  return linked;
}

} // namespace cupack::compile
