#pragma once

#include "base/text.hpp"
#include "toolchain/dry_run.hpp"

#include <array>

namespace cupack::compile {

enum class Tool : std::uint8_t {
  preprocess,
  cudafe,
  cicc,
  ptxas,
  fatbinary,
  host,
  nvlink,
  nvcc,
  ar,
  link,
  strip
};

/// As the receipt's steps_run spells them, in the order of Tool.
constexpr std::array<std::string_view, 11> tool_names{"preprocess", "cudafe", "cicc",   "ptxas",
                                                      "fatbinary",  "host",   "nvlink", "nvcc",
                                                      "ar",         "link",   "strip"};

inline std::string_view name_of(Tool tool) { return tool_names.at(static_cast<std::size_t>(tool)); }

// One dry run serves every source: these words stand for what differs.
constexpr std::string_view scratch_word = "CUPACK_SCRATCH"; ///< The folder for the steps' files.
constexpr std::string_view source_stem = "cupack_unit";
constexpr std::string_view settings_word = "-DCUPACK_SETTINGS"; ///< Defines and include folders.
constexpr std::string_view seed_word = "CUPACK_SEED";

/// "CUPACK_SCRATCH/name"
std::string in_scratch(std::string_view name);

struct Step {
  Tool tool = Tool::preprocess;
  base::Strings arguments{};
  base::Strings inputs{};  ///< Files in the scratch folder.
  base::Strings outputs{}; ///< Likewise; only those that something uses.
  /// It reads the source, so it runs in the recipe's folder; the others run in the scratch folder.
  bool reads_source = false;
  /// For the nvcc engine: the arguments that would not survive nvcc's shell.
  base::Strings response_file{};
};

struct Plan {
  std::vector<Step> steps{}; ///< Each after those that make its inputs.
  std::string result{};
  /// The result holds line numbers, so a change of layout changes it.
  bool keeps_lines = false;
  /// The result depends on where the sources are, or a tool reads files relative to them.
  bool located = false;
  base::Strings salt{}; ///< Whatever else every step's key must hold.
};

/// The steps of a dry run, with the files that pass between them. `given` are the files that are in
/// the scratch folder at the start. A run that is not understood is an Error that says why.
Plan read_plan(const toolchain::DryRun& run, const base::Strings& given, const std::string& result);

} // namespace cupack::compile
