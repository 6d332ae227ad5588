// Prints all that the image_info layer reads from a file, for tests/cli/examining/test_*_code.py to
// compare with what NVIDIA's tools and binutils say.
#include "base/error.hpp"
#include "base/files.hpp"
#include "image_info/device_code.hpp"
#include "image_info/host_code.hpp"
#include "package/kernel_json.hpp"

#include <cstdio>

namespace {

using namespace cupack;
using base::Json;

template <class Version>
Json text_of(const std::optional<Version>& version) {
  return version ? Json(version->text()) : Json();
}

Json describe(const image_info::HostCode& code) {
  return Json::object({{"arch", code.arch},
                       {"strong", code.strong_symbols},
                       {"weak", code.weak_symbols},
                       {"undefined", code.undefined_symbols},
                       {"soname", code.soname},
                       {"needed", code.needed},
                       {"glibc", code.glibc},
                       {"targets", target::names(code.targets)}});
}

Json describe(const std::vector<image_info::Entry>& entries) {
  Json list = Json::array();
  for (const auto& entry : entries) {
    list.push(Json::object(
        {{"target", entry.target.name()},
         {"relocatable", entry.relocatable},
         {"toolkit", text_of(entry.toolkit)},
         {"ptx_isa", text_of(entry.ptx_isa)},
         {"min_driver", entry.min_driver.text()},
         {"kernels", package::kernels_to_json(entry.kernels, package::ParameterForm::named)},
         {"undefined", entry.undefined_symbols}}));
  }
  return list;
}

} // namespace

int main(int argc, char** argv) {
  try {
    const auto bytes = base::read_file(argv[argc - 1]);
    const Json result = image_info::host_format_of(bytes)
                            ? describe(image_info::read_host_code(bytes))
                            : describe(image_info::read_device_code(bytes));
    std::fputs(result.dump().c_str(), stdout);
    return 0;
  } catch (const base::Error& error) {
    std::fprintf(stderr, "%s\n%s\n", error.what(), error.hint().c_str());
    return 1;
  }
}
