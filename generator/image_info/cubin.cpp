// A cubin is an ELF file. A kernel K is a function symbol marked as an entry; its code is in
// .text.K, the size of .nv.shared.K is its shared memory, and .nv.info.K lists its attributes.
// .nv.info lists more, by symbol number. NVIDIA documents none of this: the numbers below are those
// that `cuobjdump -elf` prints names for, and the tests compare every figure with its and ptxas's.
#include "image_info/cubin.hpp"

#include "base/text.hpp"
#include "image/bytes.hpp"
#include "image/elf.hpp"
#include "image/fatbin.hpp"
#include "image_info/ptx.hpp"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cupack::image_info {
namespace {

constexpr unsigned entry_mark = 0x10; // In st_other.

enum class AttributeId : std::uint8_t {
  max_threads = 0x05,
  required_threads = 0x10,
  frame_size = 0x11,
  min_stack_size = 0x12,
  parameter = 0x17,
  register_count = 0x2f,
  large_parameter = 0x45, // Once the parameters pass 4 kB.
  annotations = 0x55,
};

struct Attribute {
  std::uint8_t id = 0;
  std::string_view value;

  bool is(AttributeId wanted) const { return id == static_cast<std::uint8_t>(wanted); }
  std::uint32_t word(std::size_t index) const {
    return image::read_at<std::uint32_t>(value, 4 * index, "an attribute");
  }
};

/// Each is a format, an id and two bytes: the value itself, or the size of one that follows.
std::vector<Attribute> attributes(std::string_view list) {
  constexpr char sized_format = 4;
  std::vector<Attribute> found;
  while (!list.empty()) {
    const auto head = image::slice(list, 0, 4, "an attribute");
    const bool sized = head[0] == sized_format;
    const auto size = sized ? image::read_at<std::uint16_t>(head, 2, "an attribute") : 0U;
    found.push_back({static_cast<std::uint8_t>(head[1]),
                     sized ? image::slice(list, 4, size, "an attribute") : head.substr(2)});
    list.remove_prefix(4 + size);
  }
  return found;
}

void read_target_and_toolkit(image::Elf& elf, Entry& entry) {
  using target::Scope;
  const auto& header = elf.header();
  entry.relocatable = header.e_type == ET_REL;
  if (header.e_ident[EI_ABIVERSION] <= 7) {
    const auto scope = (header.e_flags & 0x800) != 0 ? Scope::exact : Scope::plain;
    entry.target = image::numbered_target(header.e_flags & 0xff, scope, target::Code::machine);
    if (header.e_version >= 10 && header.e_version < 1000) {
      const auto version = static_cast<int>(header.e_version);
      entry.toolkit = {version / 10, version % 10};
    }
    return;
  }

  // CUDA 12 marks "a" in the flags and CUDA 13 in an attribute. Only the note that holds the
  // tools' banners and command lines tells "f".
  constexpr std::uint8_t exact_attribute = 9;
  const auto number = (header.e_flags >> 8) & 0xff;
  const auto tools = elf.contents(elf.named(".note.nv.tkinfo"));
  auto scope = (header.e_flags & 0x8) != 0 ? Scope::exact : Scope::plain;
  for (const auto& attribute : attributes(elf.contents(elf.named(".nv.compat")))) {
    if (attribute.id == exact_attribute && attribute.value.starts_with('\1')) {
      scope = Scope::exact;
    }
  }
  if (scope == Scope::plain && base::contains(tools, "-arch sm_" + std::to_string(number) + 'f')) {
    scope = Scope::family;
  }
  entry.target = image::numbered_target(number, scope, target::Code::machine);
  entry.toolkit = toolkit_in_banner(tools);
}

/// ptxas marks the instructions that spill and refill, and its "bytes spill stores" is the sum of
/// the widths of the stores among them.
std::optional<std::uint64_t> spilled_bytes(const Attribute& marks, std::string_view code) {
  constexpr std::uint32_t spill_mark = 1;
  constexpr std::uint64_t store_local = 0x387;
  constexpr std::uint8_t widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < marks.value.size() / 4; i += 2) {
    if (marks.word(i) != spill_mark) {
      return std::nullopt;
    }
    const std::uint64_t offset = marks.word(i + 1);
    const auto low = image::read_at<std::uint64_t>(code, offset, "an instruction");
    const auto high = image::read_at<std::uint64_t>(code, offset + 8, "an instruction");
    total += (low & 0xfff) == store_local ? widths[(high >> 9) & 7] : 0;
  }
  return total;
}

/// What .nv.info says of one function.
struct ResourceUsage {
  std::optional<std::uint64_t> registers;
  std::optional<std::uint64_t> frame;
  std::optional<std::uint64_t> stack; ///< With its callees'; known only after linking.
};

std::map<std::uint32_t, ResourceUsage> usage_by_symbol(image::Elf& elf) {
  std::map<std::uint32_t, ResourceUsage> usage;
  for (const auto& attribute : attributes(elf.contents(elf.named(".nv.info")))) {
    if (attribute.is(AttributeId::register_count)) {
      usage[attribute.word(0)].registers = attribute.word(1);
    } else if (attribute.is(AttributeId::frame_size)) {
      usage[attribute.word(0)].frame = attribute.word(1);
    } else if (attribute.is(AttributeId::min_stack_size)) {
      usage[attribute.word(0)].stack = attribute.word(1);
    }
  }
  return usage;
}

std::uint64_t size_of(const image::Elf::Section* section) {
  if (section != nullptr && section->sh_size > UINT32_MAX) {
    throw image::damaged("a kernel's memory has an impossible size");
  }
  return section != nullptr ? section->sh_size : 0;
}

std::uint64_t own_shared_bytes(const image::Elf::Section* section, const Entry& entry) {
  // From sm_90 on, linked code also counts the kilobyte that the system keeps in every block.
  constexpr std::uint64_t reserved = 1024;
  const auto size = size_of(section);
  const bool counted = entry.target.capability.major >= 9 && !entry.relocatable;
  return counted && size >= reserved ? size - reserved : size;
}

std::vector<target::Parameter> read_parameters(const std::vector<Attribute>& list) {
  std::map<std::uint32_t, target::Parameter> by_position;
  for (const auto& attribute : list) {
    if (attribute.is(AttributeId::parameter) || attribute.is(AttributeId::large_parameter)) {
      const auto packed = attribute.word(2);
      by_position[attribute.word(1) & 0xffff] = {
          attribute.word(1) >> 16,
          attribute.is(AttributeId::parameter) ? packed >> 18 : packed & 0xffff};
    }
  }
  std::vector<target::Parameter> parameters;
  for (const auto& [position, parameter] : by_position) {
    if (position != parameters.size()) {
      throw image::damaged("a kernel's parameter is missing");
    }
    parameters.push_back(parameter);
  }
  return parameters;
}

std::optional<std::uint64_t> read_spills(image::Elf& elf, const image::Elf::Symbol& symbol,
                                         const Entry& entry, const std::vector<Attribute>& list,
                                         bool has_stack) {
  const auto code = elf.contents(symbol.section);
  std::optional<std::uint64_t> total;
  for (const auto& attribute : list) {
    if (attribute.is(AttributeId::annotations)) {
      // Before sm_70, instructions are encoded in another way.
      const auto bytes =
          entry.target.capability.major >= 7 ? spilled_bytes(attribute, code) : std::nullopt;
      if (!bytes) {
        return std::nullopt;
      }
      total = total.value_or(0) + *bytes;
    }
  }
  // The ptxas of CUDA 12.4 spills without a mark, and that of 12.6 marks.
  const bool would_be_marked = entry.toolkit >= target::CudaVersion{12, 6};
  return !total && (would_be_marked || !has_stack) ? 0 : total;
}

target::Kernel read_kernel(image::Elf& elf, const image::Elf::Symbol& symbol,
                           const ResourceUsage& usage, const Entry& entry) {
  target::Kernel kernel{.name = std::string(symbol.name)};
  const auto list = attributes(elf.contents(elf.named(".nv.info." + kernel.name)));
  kernel.parameters = read_parameters(list);
  kernel.registers = usage.registers;
  kernel.stack_bytes = usage.stack && !entry.relocatable ? usage.stack : usage.frame;
  if (kernel.stack_bytes == UINT32_MAX) {
    kernel.stack_bytes.reset(); // Recursion.
  }
  kernel.shared_bytes = own_shared_bytes(elf.named(".nv.shared." + kernel.name), entry);
  kernel.constant_bytes = size_of(elf.named(".nv.constant3"));
  kernel.spill_bytes = read_spills(elf, symbol, entry, list, kernel.stack_bytes != 0U);
  for (const auto& attribute : list) {
    if (attribute.is(AttributeId::max_threads) || attribute.is(AttributeId::required_threads)) {
      kernel.max_threads = thread_count(attribute.word(0), attribute.word(1), attribute.word(2));
    }
  }
  return kernel;
}

} // namespace

Entry read_cubin(std::string_view bytes) {
  image::Elf elf(bytes);
  if (elf.header().e_machine != EM_CUDA) {
    throw image::damaged("it is not a cubin");
  }
  Entry entry;
  read_target_and_toolkit(elf, entry);
  auto usage = usage_by_symbol(elf);
  const auto symbols = elf.symbols(SHT_SYMTAB);
  for (std::uint32_t i = 0; i < symbols.size(); ++i) {
    const auto& symbol = symbols[i];
    if (symbol.defined() && symbol.type() == STT_FUNC && (symbol.st_other & entry_mark) != 0) {
      entry.kernels.push_back(read_kernel(elf, symbol, usage[i], entry));
    } else if (!symbol.defined() && symbol.binding() == STB_GLOBAL && entry.relocatable) {
      entry.undefined_symbols.emplace_back(symbol.name);
    }
  }
  return entry;
}

} // namespace cupack::image_info
