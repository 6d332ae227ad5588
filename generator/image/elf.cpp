#include "image/elf.hpp"

#include "base/error.hpp"

#include <cstdint>
#include <string_view>

namespace cupack::image {

std::optional<Elf64_Ehdr> elf_header(std::string_view bytes) {
  if (bytes.size() < sizeof(Elf64_Ehdr) || !bytes.starts_with(ELFMAG) ||
      bytes[EI_CLASS] != ELFCLASS64 || bytes[EI_DATA] != ELFDATA2LSB) {
    return std::nullopt;
  }
  return read_at<Elf64_Ehdr>(bytes, 0, "the ELF header");
}

Elf::Elf(std::string_view bytes) : bytes_(bytes), budget_(16 * bytes.size()) {
  header_ = read_at<Elf64_Ehdr>(bytes, 0, "the ELF header");
  if (!elf_header(bytes)) {
    throw base::failure("it is not 64-bit little-endian ELF");
  }
  if (header_.e_shoff == 0 || header_.e_shentsize != sizeof(Elf64_Shdr)) {
    throw damaged("it has no section table");
  }
  // Numbers too large for the header are kept in the first section's entry.
  const auto first = read_at<Elf64_Shdr>(bytes, header_.e_shoff, "the section table");
  const std::uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto offset = header_.e_shoff + i * sizeof(Elf64_Shdr);
    sections_.push_back({read_at<Elf64_Shdr>(bytes, offset, "the section table"), {}});
  }
  const Section& names =
      section_at(header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link);
  for (std::size_t i = 0; i < sections_.size(); ++i) {
    sections_[i].name = string_in(names, sections_[i].sh_name);
    by_name_.emplace(sections_[i].name, i);
  }
}

const Elf::Section* Elf::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &sections_[found->second];
}

const Elf::Section* Elf::of_type(std::uint32_t type) const {
  for (const auto& section : sections_) {
    if (section.sh_type == type) {
      return &section;
    }
  }
  return nullptr;
}

std::string_view Elf::contents(const Section* section) {
  if (section == nullptr || section->sh_type == SHT_NOBITS) {
    return {};
  }
  return charge_to_budget(slice(bytes_, section->sh_offset, section->sh_size, "a section"));
}

std::string_view Elf::linked_string(const Section& user, std::uint64_t offset) {
  return string_in(section_at(user.sh_link), offset);
}

std::vector<Elf::Symbol> Elf::symbols(std::uint32_t table_type) {
  const Section* table = of_type(table_type);
  const auto entries = contents(table);
  const auto large_indices = contents(of_type(SHT_SYMTAB_SHNDX));
  std::vector<Symbol> symbols;
  for (std::size_t i = 0; i < entries.size() / sizeof(Elf64_Sym); ++i) {
    Symbol symbol{read_at<Elf64_Sym>(entries, i * sizeof(Elf64_Sym), "a symbol"), {}};
    symbol.name = linked_string(*table, symbol.st_name);
    std::uint64_t index = symbol.st_shndx < SHN_LORESERVE ? symbol.st_shndx : SHN_UNDEF;
    if (symbol.st_shndx == SHN_XINDEX && table_type == SHT_SYMTAB) {
      index = read_at<Elf64_Word>(large_indices, i * sizeof(Elf64_Word), "a section number");
    }
    if (index != SHN_UNDEF && index < sections_.size()) {
      symbol.section = &sections_[index];
    }
    symbols.push_back(symbol);
  }
  return symbols;
}

const Elf::Section& Elf::section_at(std::uint64_t index) const {
  if (index >= sections_.size()) {
    throw damaged("it refers to a section that it lacks");
  }
  return sections_[index];
}

std::string_view Elf::string_in(const Section& table, std::uint64_t offset) {
  const auto strings = slice(bytes_, table.sh_offset, table.sh_size, "a string table");
  const auto end = strings.find('\0', offset);
  if (end == std::string_view::npos) {
    throw damaged("a name runs past the end of its table");
  }
  return charge_to_budget(strings.substr(offset, end - offset));
}

std::string_view Elf::charge_to_budget(std::string_view piece) {
  if (piece.size() > budget_) {
    throw damaged("its tables overlap");
  }
  budget_ -= piece.size();
  return piece;
}

} // namespace cupack::image
