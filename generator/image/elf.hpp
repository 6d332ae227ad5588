#pragma once

#include "image/bytes.hpp"

#include <cstdint>
#include <elf.h>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace cupack::image {

/// The header, if the bytes begin with one for 64-bit little-endian ELF.
std::optional<Elf64_Ehdr> elf_header(std::string_view bytes);

/// A view of an ELF file, which must outlive it.
///
/// Tables that overlap could make a small file take any amount of time and memory. So every name
/// and section that is returned counts against a budget of 16 times the size of the file.
class Elf {
public:
  struct Section : Elf64_Shdr {
    std::string_view name;
  };

  struct Symbol : Elf64_Sym {
    std::string_view name;
    const Section* section = nullptr; ///< Null if undefined, absolute or common.

    int binding() const { return ELF64_ST_BIND(st_info); }
    int type() const { return ELF64_ST_TYPE(st_info); }
    bool defined() const { return st_shndx != SHN_UNDEF; }
  };

  explicit Elf(std::string_view bytes);

  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Section>& sections() const { return sections_; }
  /// The first of that name or type, or null.
  const Section* named(std::string_view name) const;
  const Section* of_type(std::uint32_t type) const;

  /// Empty for a null section.
  std::string_view contents(const Section* section);
  /// From the string table that `user` links to.
  std::string_view linked_string(const Section& user, std::uint64_t offset);
  /// Of the SHT_SYMTAB or SHT_DYNSYM table, in its order; none if there is no such table.
  std::vector<Symbol> symbols(std::uint32_t table_type);

private:
  const Section& section_at(std::uint64_t index) const;
  std::string_view string_in(const Section& table, std::uint64_t offset);
  std::string_view charge_to_budget(std::string_view piece);

  std::string_view bytes_;
  std::uint64_t budget_;
  Elf64_Ehdr header_{};
  std::vector<Section> sections_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
};

} // namespace cupack::image
