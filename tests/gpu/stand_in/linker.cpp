// Linking. Only the functions of PTX text are resolved; the result is a cubin's header followed by
// the inputs.
#include "stand_in.hpp"

#include <cstring>
#include <elf.h>
#include <set>

namespace stand_in {
namespace {

struct Link {
  JitOptions options;
  std::set<std::string> defined{};
  std::set<std::string> wanted{};
  std::string targets{};
  std::string cubin = std::string(sizeof(Elf64_Ehdr), '\0');
};

/// The names in declarations such as ".extern .func (.param .b32 result) name(...)".
std::vector<std::string> functions(const std::string& ptx, const std::string& opening) {
  std::vector<std::string> names;
  for (auto at = ptx.find(opening); at != std::string::npos; at = ptx.find(opening, at)) {
    at = ptx.find_first_not_of(' ', at + opening.size());
    if (ptx[at] == '(') {
      at = ptx.find_first_not_of(' ', ptx.find(')', at) + 1);
    }
    names.push_back(ptx.substr(at, ptx.find_first_of("( \n", at) - at));
  }
  return names;
}

} // namespace

extern "C" {

int cuLinkCreate_v2(unsigned count, const int* options, void** values, Link** link) {
  if (current_device() < 0) {
    return invalid_context;
  }
  *link = new Link{{count, options, values}};
  return success;
}

int cuLinkAddData_v2(Link* link, int type, const char* data, std::size_t size, const char* name,
                     unsigned /*count*/, int* /*options*/, void** /*values*/) {
  constexpr int ptx_input = 1;
  if (type == ptx_input && std::memchr(data, 0, size) == nullptr) {
    return invalid_value;
  }
  const auto image = read_image(data);
  if (image.empty()) {
    link->options.log_error(std::string("fatal   : Missing .version directive in ") + name);
    return type == ptx_input ? invalid_ptx : invalid_image;
  }
  if (const int error = judge(image)) {
    return error;
  }
  const Code& code = image.front();
  if (code.ptx && !code.compressed) {
    for (const auto& function : functions(code.bytes, ".visible .func")) {
      if (!link->defined.insert(function).second) {
        link->options.log_error("error   : Multiple definition of '" + function + "'");
        return invalid_source;
      }
    }
    for (const auto& function : functions(code.bytes, ".extern .func")) {
      link->wanted.insert(function);
    }
  }
  link->targets += ' ' + code.target();
  link->cubin += code.bytes;
  return success;
}

int cuLinkComplete(Link* link, void** cubin, std::size_t* size) {
  for (const auto& function : link->wanted) {
    if (!link->defined.contains(function)) {
      link->options.log_error("error   : Undefined reference to '" + function + "'");
      return invalid_source;
    }
  }
  record("link" + link->targets);
  Elf64_Ehdr header{};
  std::memcpy(header.e_ident, ELFMAG, SELFMAG);
  header.e_machine = 190;
  header.e_flags = capability(current_device());
  header.e_shoff = link->cubin.size();
  std::memcpy(link->cubin.data(), &header, sizeof header);
  // The time is a float stored in the option's value itself, not through it.
  if (void** wall_time = link->options.find(2)) {
    constexpr float milliseconds = 12.5F;
    std::memcpy(wall_time, &milliseconds, sizeof milliseconds);
  }
  if (link->options.find(12) != nullptr) {
    link->options.log_info("info    : 0 bytes gmem");
  }
  *cubin = link->cubin.data();
  *size = link->cubin.size();
  return success;
}

int cuLinkDestroy(Link* link) {
  delete link;
  return success;
}
}

} // namespace stand_in
