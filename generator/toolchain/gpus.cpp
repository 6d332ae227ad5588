#include "toolchain/gpus.hpp"

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "driver/devices.hpp"
#include "os/process.hpp"
#include "target/compatibility.hpp"

#include <algorithm>
#include <cstdlib>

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
  // Drivers from 610 on use the second.
  for (const std::string_view label : {"CUDA Version:", "CUDA UMD Version:"}) {
    if (const auto at = banner.find(label); at != std::string_view::npos) {
      const auto words = base::split(banner.substr(at + label.size()), " |\r\n");
      return words.empty() ? std::nullopt : target::CudaVersion::parse(words[0]);
    }
  }
  return std::nullopt;
}

os::Outcome run_nvidia_smi(const base::Path& program, base::Strings arguments) {
  arguments.insert(arguments.begin(), program.string());
  return os::run({.arguments = arguments, .deadline = probe_timeout()});
}

/// Fills `survey` from nvidia-smi. Returns true if the driver library should be asked as well.
bool ask_nvidia_smi(const base::Path& program, GpuSurvey& survey) {
  const auto outcome =
      run_nvidia_smi(program, {"--query-gpu=index,name,compute_cap,driver_version,memory.total",
                               "--format=csv,noheader"});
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
  survey.driver_cuda = cuda_version_in_banner(run_nvidia_smi(program, {}).out);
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

/// The index of the GPU with a UUID that begins so, by the listing of `nvidia-smi -L`. There a MIG
/// device follows the line of its GPU, "GPU 0: NVIDIA H200 (UUID: GPU-8932f937-...)".
std::optional<std::uint64_t> index_of_uuid(std::string_view uuid, std::string_view listing) {
  if (uuid.starts_with("MIG-GPU-")) {
    uuid = uuid.substr(4, uuid.find('/') - 4);
  }
  std::optional<std::uint64_t> index;
  for (const auto line : base::lines(listing)) {
    if (line.starts_with("GPU ")) {
      index = base::parse_unsigned(line.substr(4, line.find(':') - 4));
    }
    if (base::contains(line, fmt::format("(UUID: {}", uuid))) {
      return index;
    }
  }
  return std::nullopt;
}

/// As CUDA reads CUDA_VISIBLE_DEVICES: indices or UUIDs, up to the first that names no GPU.
std::vector<Gpu> named_gpus(const std::vector<Gpu>& all, std::string_view list,
                            const base::Path& nvidia_smi) {
  const bool has_uuid = base::contains(list, "GPU-") || base::contains(list, "MIG-");
  const auto listing = has_uuid ? run_nvidia_smi(nvidia_smi, {"-L"}).out : "";
  std::vector<Gpu> named;
  for (const auto word : base::split(list, ", ")) {
    const auto index =
        base::is_digit(word[0]) ? base::parse_unsigned(word) : index_of_uuid(word, listing);
    const auto is_it = [&](const Gpu& gpu) {
      return index == static_cast<std::uint64_t>(gpu.index);
    };
    const auto found = std::find_if(all.begin(), all.end(), is_it);
    if (found == all.end()) {
      break;
    }
    if (std::none_of(named.begin(), named.end(), is_it)) {
      named.push_back(*found);
    }
  }
  return named;
}

/// nvidia-smi ignores CUDA_VISIBLE_DEVICES, so its list is filtered here.
void leave_out_hidden_gpus(const base::Path& nvidia_smi, GpuSurvey& survey) {
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES"); // An empty one hides every GPU.
  if (list == nullptr) {
    return;
  }
  const auto all = survey.gpus;
  survey.gpus = named_gpus(all, list, nvidia_smi);
  // CUDA numbers the fastest GPU first, and nvidia-smi goes by their places on the bus. Where the
  // two may differ, only the driver library knows which GPU an index means.
  const bool alike = std::all_of(all.begin(), all.end(), [&](const Gpu& gpu) {
    return gpu.capability == all.front().capability;
  });
  if (!alike && !survey.gpus.empty() && survey.gpus.size() < all.size() &&
      base::variable("CUDA_DEVICE_ORDER") != "PCI_BUS_ID") {
    ask_driver(survey);
  }
  if (survey.gpus.size() < all.size()) {
    survey.notes.push_back(fmt::format("CUDA_VISIBLE_DEVICES is {}, which hides {} of {}",
                                       base::quote(list), all.size() - survey.gpus.size(),
                                       base::count_of(all.size(), "GPU")));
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
      if (!needs_driver) {
        leave_out_hidden_gpus(*program, survey);
      }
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
