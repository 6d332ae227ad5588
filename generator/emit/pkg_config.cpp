#include "emit/pkg_config.hpp"

#include "base/format.hpp"
#include "package/layout.hpp"

#include <algorithm>

namespace cupack::emit {
namespace {

/// Free text as one line that pkg-config neither cuts at '#' nor expands.
std::string escape_field(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (c == '#') {
      out += "\\#";
    } else if (c == '{' && out.ends_with('$')) {
      out += " {"; // Implementations agree on no escape for "${".
    } else if (c == '\\') {
      out += '/';
    } else {
      out += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return out;
}

bool is_in_toolkit(const std::string& library) {
  return (library.starts_with("cu") && library != "curl") || library.starts_with("nv") ||
         library.starts_with("npp");
}

std::string link_line(const package::Manifest& manifest) {
  std::string line = "-L${libdir}";
  const auto outside = outside_libraries(manifest);
  for (const auto& [name, module] : manifest.modules) {
    if (module.library && !base::contains(outside, name)) {
      line += " -l" + name;
    }
  }
  if (std::any_of(outside.begin(), outside.end(), is_in_toolkit)) {
    line += " -L${cudalibdir}";
  }
  if (base::contains(outside, "cuda")) {
    line += " -L${cudalibdir}/stubs";
  }
  for (const auto& library : outside) {
    line += " -l" + library;
  }
  return line;
}

} // namespace

base::Strings outside_libraries(const package::Manifest& manifest) {
  base::Strings all;
  for (const auto& entry : manifest.modules) {
    if (const auto& library = entry.second.library) {
      // Keeps the last occurrence, so that a library comes after everything that needs it.
      std::erase_if(all, [&](const auto& name) { return base::contains(library->links, name); });
      base::append(all, library->links);
    }
  }
  return all;
}

std::string pkg_config_file(const package::Manifest& manifest) {
  const std::string libdir = manifest.host ? manifest.host->libdir : "share";
  std::string prefix = "${pcfiledir}/..";
  for (std::size_t depth = base::split(libdir, "/").size(); depth > 0; --depth) {
    prefix += "/..";
  }
  std::string unescaped_prefix = "${prefix}";
  if (manifest.pc_prefix) {
    const auto fixed = escape_field(*manifest.pc_prefix);
    prefix.clear();
    for (const char c : fixed) {
      prefix += base::contains(" '\"", {&c, 1}) ? std::string{'\\', c} : std::string{c};
    }
    // Flags need those backslashes, but a variable is printed with them.
    unescaped_prefix = prefix == fixed ? unescaped_prefix : fixed;
  }
  std::string text =
      fmt::format("prefix={}\nincludedir=${{prefix}}/include\nkerneldir={}/{}\nabi={}\n", prefix,
                  unescaped_prefix, package::own_folder(manifest.name), manifest.abi);
  if (manifest.host) {
    text += fmt::format("libdir=${{prefix}}/{}\ncudalibdir=/usr/local/cuda/lib64\n", libdir);
  }
  text += fmt::format("\nName: {}\nDescription: {}\nVersion: {}\nCflags: -I${{includedir}}\n",
                      manifest.name, escape_field(manifest.description.value_or("CUDA kernels")),
                      manifest.version);
  return manifest.host ? fmt::format("{}Libs: {}\n", text, link_line(manifest)) : text;
}

} // namespace cupack::emit
