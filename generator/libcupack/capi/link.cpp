// The C interface: linking.
#include "libcupack/loader/link.hpp"
#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "libcupack/capi/boundary.hpp"

#include <sys/auxv.h>
#include <vector>

using namespace cupack;
using loader::required;

struct cupack_linked {
  loader::Linked linked;
};

namespace {

loader::LinkOptions read_link_options(const cupack_link_options& given) {
  loader::check_struct_size(&given, given.struct_size, sizeof given);
  const auto has = [&](unsigned flags) { return (given.flags & flags) != 0; };
  if (has(~(CUPACK_LINK_NO_CACHE | CUPACK_LINK_LINE_INFO | CUPACK_LINK_DEBUG |
            CUPACK_LINK_VERBOSE))) {
    throw base::usage_error("a flag is set that libcupack " CUPACK_VERSION " does not know",
                            "update libcupack");
  }
  loader::LinkOptions options{.settings = {given.max_registers, has(CUPACK_LINK_LINE_INFO),
                                           has(CUPACK_LINK_DEBUG), has(CUPACK_LINK_VERBOSE)}};
  if (has(CUPACK_LINK_NO_CACHE)) {
    return options;
  }
  if (given.cache_folder != nullptr) {
    options.cache_folder = base::absolute_path(given.cache_folder);
  } else if (::getauxval(AT_SECURE) == 0) {
    // A set-user-ID program must not let its caller's variables say where to write.
    options.cache_folder = base::user_cache_folder();
  }
  return options;
}

loader::LinkInput read_input(const cupack_link_input& given, std::size_t index) {
  if ((given.package == nullptr) == (given.data == nullptr)) {
    throw base::usage_error(fmt::format("inputs[{}] must have either data or a package", index));
  }
  if (given.package != nullptr) {
    return {.name = required(given.name, "name"), .package = given.package->package.get()};
  }
  return {.name = given.name != nullptr ? given.name : fmt::format("inputs[{}]", index),
          .bytes = {static_cast<const char*>(given.data), given.size}};
}

} // namespace

cupack_status cupack_link(const cupack_link_input* inputs, size_t input_count, int device,
                          const cupack_link_options* options, cupack_linked** linked,
                          cupack_error** error) {
  return loader::guarded(error, [&] {
    *required(linked, "linked") = nullptr;
    if (input_count == 0) {
      throw base::usage_error("there is nothing to link");
    }
    std::vector<loader::LinkInput> list;
    for (std::size_t i = 0; i < input_count; ++i) {
      list.push_back(read_input(required(inputs, "inputs")[i], i));
    }
    const cupack_link_options defaults{sizeof defaults, 0, 0, nullptr};
    const auto chosen = read_link_options(options != nullptr ? *options : defaults);
    *linked = new cupack_linked{loader::link(list, loader::resolve_device(device), chosen)};
  });
}

const void* cupack_linked_cubin(const cupack_linked* linked, size_t* size) {
  loader::set_if_wanted(size, linked != nullptr ? linked->linked.output.cubin.size() : 0);
  return linked != nullptr ? linked->linked.output.cubin.data() : nullptr;
}

double cupack_linked_milliseconds(const cupack_linked* linked) {
  return linked != nullptr ? linked->linked.milliseconds : 0;
}

const char* cupack_linked_log(const cupack_linked* linked) {
  return linked != nullptr ? linked->linked.output.log.c_str() : "";
}

int cupack_linked_from_cache(const cupack_linked* linked) {
  return linked != nullptr && linked->linked.from_cache ? 1 : 0;
}

void cupack_linked_free(cupack_linked* linked) { delete linked; }
