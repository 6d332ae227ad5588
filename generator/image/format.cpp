#include "image/format.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "image/elf.hpp"
#include "image/fatbin.hpp"
#include "image/ptx_tokens.hpp"

#include <cstdint>

namespace cupack::image {
namespace {

/// Relocatable code has types of its own for global, local, shared and reserved shared memory.
bool has_no_bytes_in_file(std::uint32_t section_type) {
  return section_type == SHT_NULL || section_type == SHT_NOBITS || section_type == SHT_LOPROC + 7 ||
         section_type == SHT_LOPROC + 9 || section_type == SHT_LOPROC + 10 ||
         section_type == SHT_LOPROC + 21;
}

void check_cubin(std::string_view bytes) {
  const Elf elf(bytes);
  const auto& header = elf.header();
  if (header.e_phnum != 0) {
    slice(bytes, header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize,
          "the segment table");
  }
  for (const auto& section : elf.sections()) {
    if (!has_no_bytes_in_file(section.sh_type)) {
      slice(bytes, section.sh_offset, section.sh_size, "a section");
    }
  }
}

} // namespace

std::optional<Format> format_of(std::string_view bytes) {
  if (is_fatbin(bytes)) {
    return Format::fatbin;
  }
  if (const auto header = elf_header(bytes)) {
    return header->e_machine == EM_CUDA ? std::optional(Format::cubin) : std::nullopt;
  }
  return PtxTokens(bytes).peek() == ".version" ? std::optional(Format::ptx) : std::nullopt;
}

void check_whole(std::string_view bytes) {
  const auto format = format_of(bytes);
  if (format == Format::fatbin) {
    read_fatbin(bytes);
  } else if (format == Format::cubin) {
    check_cubin(bytes);
  } else if (!format) {
    if (bytes.starts_with("version https://git-lfs")) {
      throw base::failure("it is a Git LFS pointer, not device code", "run 'git lfs pull'");
    }
    if (format_of(base::decode_text(bytes.substr(0, 1 << 16))) == Format::ptx) {
      throw base::failure("it is PTX with a byte order mark or in UTF-16, which CUDA cannot read",
                          "save it as plain ASCII");
    }
    throw base::failure(bytes.empty() ? "it is empty" : "it is not a fatbin, a cubin or PTX",
                        "nvcc writes those with --fatbin, --cubin and --ptx");
  }
}

} // namespace cupack::image
