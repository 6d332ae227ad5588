#include "toolchain/gpus.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "driver/devices.hpp"
#include "os/process.hpp"
#include "target/compatibility.hpp"

#include <algorithm>

namespace cupack::toolchain {
namespace {

/// Long, because a busy machine without persistence mode takes many seconds to wake its GPUs.
std::chrono::seconds probe_timeout() {
  const auto text = base::variable("CUPACK_PROBE_TIMEOUT").value_or("30");
  const auto seconds = base::parse_unsigned(text);
  if (!seconds || *seconds == 0 || *seconds > 3600) {
    throw base::usage_error(fmt::format("CUPACK_PROBE_TIMEOUT is {}", base::quote(text)),
                            "set it to a number of seconds, from 1 to 3600");
  }
  return std::chrono::seconds(*seconds);
}

std::optional<std::string> field_value(std::string_view field) {
  field = base::trim(field);
  const bool unknown = field.empty() || field.starts_with('[') || field == "N/A";
  return unknown ? std::nullopt : std::optional<std::string>(field);
}

/// "0, NVIDIA H200, 9.0, 580.178.04, 143771 MiB". A name may hold commas.
bool read_gpu_row(std::string_view line, GpuSurvey& survey) {
  const auto fields = base::split(line, ",");
  const auto index = fields.size() < 5 ? std::nullopt : base::parse_unsigned(base::trim(fields[0]));
  if (!index) {
    return false;
  }
  const auto* last = &fields.back();
  Gpu gpu{.index = static_cast<int>(*index),
          .name = field_value({fields[1].data(), last[-2].data() - 1}),
          .capability = target::Capability::parse(base::trim(last[-2]))};
  const auto memory = base::trim(*last);
  if (const auto mebibytes = base::parse_unsigned(memory.substr(0, memory.find(" MiB")))) {
    gpu.memory_bytes = *mebibytes << 20;
  }
  if (auto release = field_value(last[-1])) {
    survey.driver_release = std::move(release);
  }
  survey.gpus.push_back(std::move(gpu));
  return true;
}

std::optional<target::CudaVersion> cuda_version_in_banner(std::string_view banner) {
  constexpr std::string_view label = "CUDA Version:";
  const auto at = banner.find(label);
  const auto words = base::split(at == std::string_view::npos ? "" : banner.substr(at), ": |\r\n");
  return words.size() > 2 ? target::CudaVersion::parse(words[2]) : std::nullopt;
}

/// Fills `survey` from nvidia-smi. Returns true if the driver library should be asked as well.
bool ask_nvidia_smi(const base::Path& program, GpuSurvey& survey) {
  const auto ask = [&, limit = probe_timeout()](base::Strings arguments) {
    arguments.insert(arguments.begin(), program.string());
    return os::run({.arguments = arguments, .deadline = limit});
  };
  const auto outcome = ask(
      {"--query-gpu=index,name,compute_cap,driver_version,memory.total", "--format=csv,noheader"});
  if (outcome.stopped) {
    // The driver library would hang too, and a call in this process cannot be timed out.
    survey.notes.push_back(fmt::format(
        "nvidia-smi gave no answer in {} s (see CUPACK_PROBE_TIMEOUT)", probe_timeout().count()));
    return false;
  }
  const std::string output = outcome.out + '\n' + outcome.err;
  for (const auto line : base::split(output, "\r\n")) {
    if (!read_gpu_row(line, survey)) {
      survey.notes.push_back("nvidia-smi said " + base::quote(base::trim(line)));
    }
  }
  if (survey.gpus.empty()) {
    if (survey.notes.empty()) {
      survey.notes.push_back(fmt::format("nvidia-smi {} and listed no GPU", outcome.ending()));
    }
    return base::contains(output, "compute_cap");
  }
  survey.source = program.string();
  survey.driver_cuda = cuda_version_in_banner(ask({}).out);
  if (!survey.driver_cuda && survey.driver_release) {
    survey.driver_cuda = target::cuda_of_driver_release(*survey.driver_release);
  }
  return std::none_of(survey.gpus.begin(), survey.gpus.end(),
                      [](const Gpu& gpu) { return gpu.capability.has_value(); });
}

void ask_driver(GpuSurvey& survey) {
  try {
    const auto devices = driver::query_devices();
    survey.driver_cuda = devices.cuda;
    if (devices.gpus.empty()) {
      survey.notes.emplace_back("the driver library found no GPU");
      return;
    }
    survey.gpus.clear();
    survey.source = "libcuda.so.1";
    for (const auto& gpu : devices.gpus) {
      survey.gpus.push_back({gpu.index, gpu.name, gpu.capability, gpu.memory_bytes});
    }
  } catch (const base::Error& error) {
    survey.notes.push_back(error.message());
  }
}

} // namespace

GpuSurvey survey_gpus(const base::Path& wsl_folder) {
  GpuSurvey survey;
  auto program = base::find_program("nvidia-smi");
  program = program ? program : base::find_program("nvidia-smi", wsl_folder.string());
  bool needs_driver = true;
  try {
    if (program) {
      needs_driver = ask_nvidia_smi(*program, survey);
    } else {
      survey.notes.emplace_back("there is no nvidia-smi");
    }
  } catch (const base::Error& error) {
    if (error.kind() != base::ErrorKind::failed) {
      throw;
    }
    survey.notes.push_back(error.message());
  }
  if (needs_driver) {
    ask_driver(survey);
  }
  return survey;
}

} // namespace cupack::toolchain
