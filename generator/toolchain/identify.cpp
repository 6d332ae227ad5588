// Nothing is assumed of a toolkit's layout: a dry run tells where the real nvcc is, which programs
// it runs and with which folders, whatever wrapper stands in front of it.

#include "base/environment.hpp"
#include "base/format.hpp"
#include "base/json.hpp"
#include "base/parallel.hpp"
#include "base/stamp.hpp"
#include "package/schema.hpp"
#include "toolchain/toolchain.hpp"
#include "toolchain/wrappers.hpp"

#include <algorithm>

namespace cupack::toolchain {
namespace {

using base::Json;

std::string output_of(os::Invocation invocation, const base::TempFolder& scratch) {
  invocation.folder = scratch.path();
  invocation.environment["TMPDIR"] = scratch.path().string();
  invocation.deadline = std::chrono::minutes(2);
  const auto outcome = os::run(invocation);
  if (!outcome.ok()) {
    const auto output = parse_dry_run(outcome.err + outcome.out).messages;
    throw base::failure(
        fmt::format("{} {}{}{}", base::quote(invocation.arguments[0]), outcome.ending(),
                    output.empty() ? "" : ": ", base::trim(output)),
        "nvcc needs a whole toolkit and a host compiler such as g++; see --nvcc and --ccbin");
  }
  return outcome.out + outcome.err;
}

/// A machine with a new cache waits for these queries before anything else.
void side_by_side(const std::vector<std::function<void()>>& jobs) {
  base::parallel_for(jobs.size(), jobs.size(), [&](std::size_t index) { jobs[index](); });
}

std::string read_version(std::string_view text, const base::Path& nvcc) {
  for (const auto word : base::split(text, " \r\n")) {
    if (word.starts_with('V') && target::CudaVersion::parse(word.substr(1))) {
      return std::string(word.substr(1));
    }
  }
  throw base::usage_error(
      fmt::format("{} is not nvcc: it prints no CUDA version", base::quote(nvcc.string())),
      "name NVIDIA's compiler with --nvcc");
}

/// --list-gpu-code leaves out the "a" and "f" targets; the help lists all of them, in quotes.
target::Targets read_targets(std::string_view help) {
  target::Targets targets;
  for (auto at = help.find("Allowed values"); at != std::string_view::npos;
       at = help.find("Allowed values", at + 1)) {
    for (const auto word : base::split(help.substr(at, help.find("'.", at) - at), "'")) {
      if (const auto target = target::Target::from_name(word); target && !target->is_ptx()) {
        targets.insert(*target);
      }
    }
  }
  return targets;
}

/// Fills in the toolchain's variables and tools from a dry run. Returns the name by which nvcc
/// calls the host compiler.
std::string locate_tools(Toolchain& toolchain, const DryRun& run) {
  toolchain.variables = run.variables;
  const auto path = toolchain.path_for_steps();
  const auto add = [&](const std::string& role, const std::optional<base::Path>& file) {
    if (file && base::is_file(*file)) {
      toolchain.tools.emplace(role, *file);
    }
  };
  const auto path_under = [&](const std::string& variable, const char* name) {
    const auto folder = run.variables.find(variable);
    return folder != run.variables.end() ? std::optional(base::Path(folder->second) / name)
                                         : std::nullopt;
  };
  add("nvcc", path_under("_HERE_", "nvcc"));
  add("nvcc", toolchain.nvcc_to_call());
  add("libdevice", path_under("NVVMIR_LIBRARY_DIR", "libdevice.10.bc"));
  const base::Strings roles{"cicc", "ptxas", "fatbinary", "cudafe++", "nvlink"};
  std::string host = "gcc";
  for (const auto& command : run.commands) {
    if (const auto role = base::Path(command[0]).filename().string(); base::contains(roles, role)) {
      add(role, base::find_program(command[0], path));
      if (!toolchain.tools.contains(role)) {
        throw base::failure(fmt::format("{} runs {}, which is not there",
                                        base::quote(toolchain.nvcc.path.string()),
                                        base::quote(command[0])),
                            "install the whole toolkit, or choose another with --nvcc");
      }
    } else if (base::contains(command, "-E")) {
      host = command[0];
    }
  }
  for (const auto& role : roles) {
    add(role, base::find_program(role, path));
  }
  return host;
}

void identify_host_compiler(Toolchain& toolchain, const std::string& name,
                            const base::TempFolder& scratch) {
  const auto compiler = find_compiler(name, toolchain.path_for_steps());
  if (!compiler) {
    throw base::failure(fmt::format("nvcc needs the host compiler {}", base::quote(name)),
                        "install g++, or name a compiler with --ccbin");
  }
  toolchain.tools["host"] = *compiler;
  const auto ask = [&](base::Strings arguments) {
    arguments.insert(arguments.begin(), compiler->string());
    return std::string(base::trim(output_of({.arguments = arguments}, scratch)));
  };
  bool clang = false;
  std::string version;
  std::string proper;
  side_by_side({[&] { clang = base::contains(ask({"--version"}), "clang"); },
                // GCC answers the first, and Clang the second.
                [&] {
                  version = ask({"-dumpfullversion", "-dumpversion"});
                },
                [&] { proper = ask({"-print-prog-name=cc1plus"}); },
                [&] {
                  const auto machine = ask({"-dumpmachine"});
                  toolchain.host_processor = machine.substr(0, machine.find('-'));
                },
                [&] { toolchain.host_is_wrapper = is_host_wrapper(*compiler); }});
  toolchain.facts.host_compiler = (clang ? "clang " : "gcc ") + version;
  // GCC's driver only starts the compiler proper.
  if (!clang && base::is_file(proper)) {
    toolchain.tools["cc1plus"] = proper;
  }
}

std::map<std::string, base::Sha256> digests_of(const std::map<std::string, base::Path>& by_role,
                                               const base::Memo& memo) {
  std::map<std::string, base::Sha256> digests;
  std::vector<std::function<void()>> jobs;
  for (const auto& tool : by_role) {
    jobs.emplace_back(
        [&, digest = &digests[tool.first]] { *digest = remembered_digest(tool.second, memo); });
  }
  side_by_side(jobs);
  return digests;
}

void hash_tools(Toolchain& toolchain, const base::Memo& memo) {
  toolchain.facts.tools = digests_of(toolchain.tools, memo);
  base::Sha256Hasher identity;
  for (const auto& [role, digest] : toolchain.facts.tools) {
    identity.field(role).field(digest.view());
  }
  toolchain.facts.identity = identity.field(toolchain.facts.host_compiler).finish();
}

std::string stamps_of(const Toolchain& toolchain, const std::string& host_name) {
  std::string text = find_compiler(host_name, toolchain.path_for_steps()).value_or("").string();
  for (const auto& file : toolchain.files()) {
    text += ' ' + base::Stamp::settled(file).text();
  }
  return text;
}

std::string digest_of_answers(const Toolchain& toolchain) {
  // Not SHA-256, whose library takes a third of a build that has nothing to do to start.
  return base::Checksum::of(base::join(toolchain.wrapper_words, {"\0", 1})).hex();
}

/// Runs nvcc and the host compiler to fill in `toolchain`. Returns the same facts, to be
/// remembered.
Json query_tools(Toolchain& toolchain, const base::Memo& memo) {
  const base::TempFolder scratch;
  const auto ask = [&](const base::Strings& arguments) {
    return output_of(toolchain.invocation(arguments), scratch);
  };
  std::string version;
  std::string help;
  side_by_side({[&] { version = ask({"--version"}); }, [&] { help = ask({"--help"}); }});
  toolchain.facts.cuda = read_version(version, toolchain.nvcc.path);
  toolchain.targets = read_targets(help);
  toolchain.has_random_seed = base::contains(help, "--frandom-seed");
  if (toolchain.targets.empty()) {
    throw base::failure(fmt::format("{} lists no GPU targets in its help",
                                    base::quote(toolchain.nvcc.path.string())),
                        "choose another toolkit with --nvcc");
  }
  const auto& oldest = *toolchain.targets.begin();
  const auto gencode = fmt::format("arch={},code={}", oldest.as_ptx().name(), oldest.name());
  const auto host_name = locate_tools(
      toolchain, parse_dry_run(ask({"--dryrun", "--fatbin", "-gencode", gencode, "probe.cu"})));
  // The large programs are hashed meanwhile; hash_tools() then finds them in the memo.
  side_by_side({[&] {
                  identify_host_compiler(toolchain, host_name, scratch);
                  if (const auto proper = toolchain.tools.find("cc1plus");
                      proper != toolchain.tools.end()) {
                    remembered_digest(proper->second, memo);
                  }
                },
                [&, toolkit = toolchain.tools] { digests_of(toolkit, memo); }});
  const auto stamps = stamps_of(toolchain, host_name);
  hash_tools(toolchain, memo);
  toolchain.wrapper_words = ask_wrappers(toolchain);

  Json tools = Json::object();
  for (const auto& [role, path] : toolchain.tools) {
    tools.set(role, base::Strings{base::escape_non_utf8(path.native()),
                                  toolchain.facts.tools.at(role).hex()});
  }
  Json variables = Json::object();
  for (const auto& [name, value] : toolchain.variables) {
    variables.set(name, base::escape_non_utf8(value));
  }
  return Json::object({{"cuda", toolchain.facts.cuda},
                       {"host", toolchain.facts.host_compiler},
                       {"host_is_wrapper", toolchain.host_is_wrapper},
                       {"host_name", base::escape_non_utf8(host_name)},
                       {"host_processor", toolchain.host_processor},
                       {"identity", toolchain.facts.identity.hex()},
                       {"seed", toolchain.has_random_seed},
                       {"stamps", base::escape_non_utf8(stamps)},
                       {"targets", target::names(toolchain.targets)},
                       {"tools", std::move(tools)},
                       {"variables", std::move(variables)},
                       {"wrappers", digest_of_answers(toolchain)}});
}

/// The toolchain that query_tools() described, or nothing if one of its files has changed since,
/// or a wrapper now answers otherwise: it may have chosen another compiler.
std::optional<Toolchain> restore_if_current(Toolchain toolchain, const Json& saved) {
  const auto bytes_of = [](const Json& text) { return base::unescape_non_utf8(text.string()); };
  toolchain.facts = {package::read_digest(saved.at("identity")), saved.at("cuda").string(),
                     saved.at("host").string()};
  toolchain.has_random_seed = saved.at("seed").boolean();
  toolchain.targets = package::read_targets(saved.at("targets"));
  for (const auto& [role, tool] : saved.at("tools").members()) {
    toolchain.tools[role] = bytes_of(tool.items().at(0));
    toolchain.facts.tools[role] = package::read_digest(tool.items().at(1));
  }
  for (const auto& [name, value] : saved.at("variables").members()) {
    toolchain.variables[name] = bytes_of(value);
  }
  if (stamps_of(toolchain, bytes_of(saved.at("host_name"))) != bytes_of(saved.at("stamps"))) {
    return std::nullopt;
  }
  toolchain.host_processor = saved.at("host_processor").string();
  toolchain.host_is_wrapper = saved.at("host_is_wrapper").boolean();
  toolchain.wrapper_words = ask_wrappers(toolchain);
  if (digest_of_answers(toolchain) != saved.at("wrappers").string()) {
    return std::nullopt;
  }
  return toolchain;
}

} // namespace

base::Sha256 remembered_digest(const base::Path& file, const base::Memo& memo) {
  const auto stamp = base::Stamp::settled(file);
  if (const auto known = base::Sha256::parse(memo.recall("tools", stamp.text()).value_or(""))) {
    return *known;
  }
  const auto digest = base::Sha256::of_file(file);
  if (base::Stamp::of(file) == stamp) {
    memo.remember("tools", stamp.text(), digest.hex());
  }
  return digest;
}

Toolchain identify(const ChosenProgram& nvcc, const std::optional<std::string>& ccbin,
                   const base::Memo& memo) {
  const auto host = find_host_compiler(ccbin);
  Toolchain toolchain{.nvcc = nvcc,
                      .nvcc_forwards_to = forwarded_program(nvcc.path),
                      .host_compiler = host.value_or(ChosenProgram{.chosen_by = "nvcc"}),
                      .host_compiler_given = host.has_value()};
  // A wrapper may choose its toolkit by any of these.
  base::Strings key{nvcc.path.string(), toolchain.nvcc_to_call().string(),
                    toolchain.host_compiler.path.string()};
  for (const auto& names : {nvcc_variables(), compiler_variables(),
                            base::Strings{"PATH", "LD_LIBRARY_PATH", "CXX", "CONDA_PREFIX"}}) {
    for (const auto& name : names) {
      key.push_back(base::variable(name).value_or(""));
    }
  }
  const auto key_text = base::join(key, "\n");
  const auto saved = memo.recall("tool facts", key_text);
  if (auto known = saved ? restore_if_current(toolchain, Json::parse(*saved)) : std::nullopt) {
    toolchain = std::move(*known);
  } else {
    memo.remember("tool facts", key_text, query_tools(toolchain, memo).dump());
  }
  toolchain.host_compiler.path = toolchain.tools.at("host");
  return toolchain;
}

} // namespace cupack::toolchain
