#include "emit/image_arrays.hpp"

#include "base/format.hpp"
#include "image/bytes.hpp"
#include "image/fatbin.hpp"

#include <algorithm>
#include <cstring>

namespace cupack::emit {
namespace {

constexpr std::string_view arrays_banner =
    "/* Written by cupack, which claims no rights in it. Do not edit. */\n";

/// A fatbin is a header, which ends with the size of the rest, and then entries that stand alone.
std::string join_fatbins(const base::Strings& fatbins) {
  constexpr std::size_t header_size_at = 6;
  constexpr std::size_t entries_size_at = 8;
  std::string header;
  std::string entries;
  for (const auto& fatbin : fatbins) {
    const auto end = image::read_fatbin(fatbin).size;
    const auto start = image::read_at<std::uint16_t>(fatbin, header_size_at, "a fatbin's header");
    header = fatbin.substr(0, start);
    entries.append(fatbin, start, end - start);
  }
  const std::uint64_t size = entries.size();
  std::memcpy(&header.at(entries_size_at), &size, sizeof size);
  return header + entries;
}

/// Appends `bytes` as adjacent string literals, which GCC compiles many times faster than a list of
/// numbers.
void append_literals(std::string& out, std::string_view bytes) {
  constexpr std::size_t bytes_per_line = 64;
  out += "\n\"";
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (at > 0 && at % bytes_per_line == 0) {
      out += "\"\n\"";
    }
    const auto byte = static_cast<unsigned char>(bytes[at]);
    // Two question marks could begin a trigraph.
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
      out += bytes[at];
      continue;
    }
    const bool digit_follows = at + 1 < bytes.size() && base::is_digit(bytes[at + 1]);
    out += '\\';
    for (const int shift : {6, 3, 0}) {
      if (digit_follows || shift == 0 || (byte >> shift) != 0) {
        out += static_cast<char>('0' + ((byte >> shift) & 7));
      }
    }
  }
  out += '"';
}

} // namespace

std::string whole_module(const package::Module& module, const base::Path& tree) {
  if (module.kind == package::ModuleKind::ptx) {
    return base::read_file(tree / module.images.front().path);
  }
  std::vector<const package::Image*> images;
  images.reserve(module.images.size());
  for (const auto& image : module.images) {
    images.push_back(&image);
  }
  // Of two images for one GPU the driver may take the first, so sm_90a goes before sm_90.
  const auto place = [](const package::Image* image) {
    const auto& target = image->target;
    return std::tuple(target.capability, target.is_ptx(), target.scope != target::Scope::exact,
                      target.scope != target::Scope::family);
  };
  std::sort(images.begin(), images.end(),
            [&](const auto* a, const auto* b) { return place(a) < place(b); });
  base::Strings files;
  for (const auto* image : images) {
    // A prebuilt fatbin is the image of each of its targets.
    if (auto bytes = base::read_file(tree / image->path); !base::contains(files, bytes)) {
      files.push_back(std::move(bytes));
    }
  }
  return files.size() == 1 ? files.front() : join_fatbins(files);
}

std::string arrays_header(std::string_view stem, const std::vector<ImageArray>& arrays) {
  std::string declarations;
  for (const auto& array : arrays) {
    declarations += fmt::format(
        "extern const unsigned char {0}[];\nextern const size_t {0}_size;\n", array.symbol);
  }
  return fmt::format(R"({0}#ifndef {1}_H
#define {1}_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* For cuModuleLoadData. A module that the build left out has the size 0. */
{2}
#ifdef __cplusplus
}}
#endif

#endif
)",
                     arrays_banner, base::upper(stem), declarations);
}

std::string arrays_source(std::string_view stem, const std::vector<ImageArray>& arrays) {
  auto text = fmt::format(
      "{}#include \"{}.h\"\n\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n",
      arrays_banner, stem);
  for (const auto& [symbol, bytes, is_text] : arrays) {
    const auto size = bytes.size() + (is_text && !bytes.empty() ? 1 : 0);
    text += fmt::format("\nconst size_t {0}_size = {1};\n"
                        "__attribute__((aligned(16))) const unsigned char {0}[] =",
                        symbol, size);
    append_literals(text, bytes);
    text += ";\n";
  }
  return text;
}

} // namespace cupack::emit
