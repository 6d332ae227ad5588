// Loading and launching.
#include "stand_in.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <elf.h>
#include <mutex>
#include <set>

namespace stand_in {
namespace {

struct Library {
  std::vector<Code> image;
  std::mutex mutex{};
  std::set<std::string> kernels{};
};

template <class T>
T field(const char* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

std::vector<Code> read_fatbin(const char* image) {
  std::vector<Code> entries;
  const char* at = image + field<std::uint16_t>(image + 6);
  for (const char* end = at + field<std::uint64_t>(image + 8); at < end;) {
    const char* payload = at + field<std::uint32_t>(at + 4);
    const auto size = field<std::uint64_t>(at + 8);
    const auto flags = field<std::uint64_t>(at + 40);
    Code code{.ptx = field<std::uint16_t>(at) == 1,
              .number = field<int>(at + 28),
              .isa = field<std::uint16_t>(at + 26) * 10 + field<std::uint16_t>(at + 24),
              .compressed = (flags & 0xa000) != 0,
              .bytes = std::string(payload, size)};
    if ((flags & 0x300000) != 0) {
      code.suffix = (flags & 0x100000) != 0 ? 'a' : 'f';
    }
    entries.push_back(code);
    at = payload + size;
  }
  return entries;
}

Code read_cubin(const char* image) {
  const auto header = field<Elf64_Ehdr>(image);
  const int shift = header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  return {.number = static_cast<int>(header.e_flags >> shift & 0xff),
          .bytes = std::string(image, header.e_shoff)};
}

std::vector<Code> read_ptx(const char* text) {
  Code code{.ptx = true, .bytes = text};
  const char* version = std::strstr(text, ".version");
  const char* target = std::strstr(text, ".target");
  int minor = 0;
  if (version == nullptr || std::sscanf(version, ".version %d.%d", &code.isa, &minor) != 2 ||
      target == nullptr || std::sscanf(target, ".target sm_%d%c", &code.number, &code.suffix) < 1) {
    return {};
  }
  code.isa = code.isa * 10 + minor;
  code.suffix = code.suffix == 'a' || code.suffix == 'f' ? code.suffix : '\0';
  return {code};
}

bool fits(const Code& code, int gpu) {
  if (code.number >= gpu || code.suffix == 'a') {
    return code.number == gpu;
  }
  const bool same_major = code.number / 10 == gpu / 10;
  if (code.suffix == 'f') {
    return same_major && gpu != 101 && code.number != 101;
  }
  return code.ptx || (same_major && gpu != 87 && code.number != 87);
}

int newest_isa() {
  const int version = driver_version();
  const int isa = (version / 1000 - 4) * 10 + version % 1000 / 10;
  return version >= 12060 && version < 13000 ? isa - 1 : isa;
}

bool defines(const Code& code, const std::string& kernel) {
  const std::string mark = code.ptx ? ".entry " + kernel + '(' : ".text." + kernel + '\0';
  return code.compressed || code.bytes.find(mark) != std::string::npos;
}

} // namespace

std::string Code::target() const {
  return (ptx ? "compute_" : "sm_") + std::to_string(number) + std::string(suffix ? 1 : 0, suffix);
}

std::vector<Code> read_image(const char* image) {
  if (std::strncmp(image, "\x50\xed\x55\xba", 4) == 0) {
    return read_fatbin(image);
  }
  return std::strncmp(image, ELFMAG, SELFMAG) == 0 ? std::vector{read_cubin(image)}
                                                   : read_ptx(image);
}

int judge(const std::vector<Code>& image) {
  const std::string refusals = ',' + setting("FAKE_CUDA_REFUSE");
  int verdict = no_binary_for_gpu;
  for (const auto& code : image) {
    if (!fits(code, capability(current_device()))) {
      continue;
    }
    const std::string rule = ',' + code.target() + '=';
    if (const auto at = refusals.find(rule); at != std::string::npos) {
      verdict = std::stoi(refusals.substr(at + rule.size()));
    } else if (code.ptx && code.isa > newest_isa()) {
      verdict = unsupported_ptx_version;
    } else {
      return success;
    }
  }
  return verdict;
}

void** JitOptions::find(int name) const {
  const int* found = std::find(names, names + count, name);
  return found == names + count ? nullptr : values + (found - names);
}

void JitOptions::log(int buffer_option, std::string_view text) const {
  void** buffer = find(buffer_option);
  void** size = find(buffer_option + 1);
  if (buffer != nullptr && size != nullptr) {
    std::snprintf(static_cast<char*>(*buffer), reinterpret_cast<std::uintptr_t>(*size), "%.*s",
                  static_cast<int>(text.size()), text.data());
  }
}

extern "C" {

// As in the real driver, an image for another GPU passes here and fails at cuLibraryGetModule.
int cuLibraryLoadData(Library** library, const char* image, int* /*options*/, void** /*values*/,
                      unsigned /*count*/, int* /*library_options*/, void** /*library_values*/,
                      unsigned /*library_count*/) {
  auto code = read_image(image);
  if (code.empty()) {
    return invalid_image;
  }
  record("load " + code.front().target());
  *library = new Library{std::move(code)};
  return success;
}

int cuLibraryUnload(Library* library) {
  record("unload " + library->image.front().target());
  delete library;
  return success;
}

int cuLibraryGetModule(void** module, Library* library) {
  *module = library;
  return current_device() < 0 ? invalid_context : judge(library->image);
}

int cuLibraryGetKernel(const std::string** kernel, Library* library, const char* name) {
  if (!defines(library->image.front(), name)) {
    return not_found;
  }
  const std::lock_guard lock(library->mutex);
  *kernel = &*library->kernels.insert(name).first;
  return success;
}

int cuLaunchKernel(const std::string* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   void* /*stream*/, void** /*arguments*/, void** /*extra*/) {
  if (current_device() < 0) {
    return invalid_context;
  }
  const unsigned threads = block_x * block_y * block_z;
  if (threads == 0 || threads > 1024 || grid_x == 0 || grid_y == 0 || grid_z == 0) {
    return invalid_value;
  }
  std::string line = "launch " + *kernel + " on " + std::to_string(current_device()) + ':';
  for (const unsigned n : {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes}) {
    line += ' ' + std::to_string(n);
  }
  record(line);
  return success;
}
}

} // namespace stand_in
